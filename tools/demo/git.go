package main

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// planGitMistakes plans examples/demo/git against a real forge, and prints the plan's warnings.
func (d demo) planGitMistakes() {
	t, gitea := d.t, testenv.SharedGitea(d.t)
	image := d.registry.Push(t, "acme/worker", oldTag)
	repository := gitea.NewRepository(t, testenv.KustomizeApp("worker", image+":"+oldTag))
	gitea.Trust(t, d.argocd)
	d.argocd.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: git-token}\nstringData: {username: %s, password: %q}",
		testenv.GiteaUser, gitea.Token(t, "read:repository")))

	d.workspace.Write(t, "git.tf", testenv.Example(t, "demo/git/main.tf"))
	defer d.workspace.Remove(t, "git.tf")
	fmt.Printf("$ %s plan\n", d.workspace.CLI.Name)
	plan := d.workspace.Must(t, "plan", "-var", "git_url="+repository.URL, "-var", "worker_image="+image)
	plan.Expect(t, "git-push-denied", "git-target-missing")
	_, warnings, _ := strings.Cut(plan.Stdout, "Warning: git-")
	fmt.Println("Warning: git-" + warnings)
}
