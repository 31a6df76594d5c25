package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

type reportedFinding struct{ Code, Severity, Message string }

func reportedCodes(findings []reportedFinding) []string {
	var codes []string
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

type imageAnswer struct {
	Tag, Digest, Reference *string
	Candidates             []string
	Rejected               map[string]string
	Findings               []reportedFinding
}

func TestImageDataNeedsNoCluster(t *testing.T) {
	t.Parallel()
	certificate := testenv.NewCertificate(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Certificate: &certificate})
	name := registry.Push(t, "acme/api", "1.4.2", "1.5.0-rc1", "2.0.0")
	release := registry.PushImage(t, "acme/api", testenv.Image{Tag: "1.4.10"})
	moving := registry.PushImage(t, "acme/api", testenv.Image{Tag: "main", Created: time.Now().Add(time.Hour),
		Platforms: []string{"linux/amd64", "linux/arm64"}})

	w := testenv.NewWorkspace(t)
	w.Env["SSL_CERT_FILE"] = certificate.File
	w.Config(t, fmt.Sprintf(`
provider "argoimage" { check_registries = "never" }
data "argoimage_image" "range" {
  name       = " %[1]s\n"
  constraint = ">=1.4, <2"
}
data "argoimage_image" "moving" {
  name       = %[1]q
  strategy   = "digest"
  follow_tag = "main"
  platforms  = ["linux/arm64"]
}
data "argoimage_image" "none" {
  name       = %[1]q
  allow_tags = "^v"
}
data "argoimage_image" "back" {
  name        = %[1]q
  constraint  = "~1.4"
  running_tag = "2.0.0"
}
data "argoimage_image" "pinned" {
  name        = %[1]q
  pin         = "1.4.2"
  running_tag = "2.0.0"
}
output "all" {
  value = { for key in ["range", "moving", "none", "back", "pinned"] : key => {
    range = data.argoimage_image.range, moving = data.argoimage_image.moving, none = data.argoimage_image.none,
    back = data.argoimage_image.back, pinned = data.argoimage_image.pinned,
  }[key] }
}`, name))
	w.Apply(t).Refute(t, "Warning")

	var got map[string]imageAnswer
	w.Output(t, "all", &got)
	want := imageAnswer{
		Tag: new("1.4.10"), Digest: &release, Reference: new(name + ":1.4.10"), Candidates: []string{"1.4.10", "1.4.2"},
		Findings: []reportedFinding{},
		Rejected: map[string]string{
			"1.5.0-rc1": `is a prerelease, which needs a constraint with "-0"`,
			"2.0.0":     "is outside the constraint >=1.4 <2",
			"main":      "is not a version",
		},
	}
	if diff := cmp.Diff(want, got["range"]); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(new(name+":main@"+moving), got["moving"].Reference); diff != "" {
		t.Error(diff)
	}
	if none := got["none"]; none.Tag != nil || none.Digest != nil || none.Reference != nil || len(none.Rejected) != 5 {
		t.Errorf("with no eligible tag: %+v", none)
	}
	for key, want := range map[string][]string{"none": {"no-eligible-tag"}, "back": {"downgrade"}, "pinned": nil, "moving": nil} {
		if codes := reportedCodes(got[key].Findings); !slices.Equal(codes, want) {
			t.Errorf("%s has the findings %q, want %q", key, codes, want)
		}
	}
	requests := strings.Join(registry.Requests(), "\n")
	// With no resource to refresh, the run could be an apply, so each data source may ask for itself.
	if strings.Count(requests, "/tags/list") > len(got) || strings.Contains(requests, "/manifests/2.0.0") {
		t.Errorf("want at most one list for each data source, and only the winners' manifests, got:\n%s", requests)
	}

	w.Config(t, `
data "argoimage_image" "tagged" { name = "ghcr.io/acme/api:1.4" }
data "argoimage_image" "misspelt" {
  name     = "ghcr.io/acme/api"
  strategy = "newest_build"
}`)
	w.Fails(t, "validate", "image-malformed", `write "ghcr.io/acme/api"`, "strategy-unknown", `Did you mean "newest-build"?`)

	w.Config(t, fmt.Sprintf(`data "argoimage_image" "absent" { name = "%s/acme/apo" }`, registry.Host))
	w.Fails(t, "plan", `has no repository "acme/apo"`)
}

func TestImageDataLogsInAsTheUpdaterDoes(t *testing.T) {
	t.Parallel()
	const password = "hunter2-of-the-robot"
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: password})
	registry.Push(t, "acme/api", "1.0.0", "1.1.0-rc1")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", fmt.Sprintf(`registries:
- {name: own, prefix: registry.example.com, api_url: %q, credentials: "secret:%s/login#good", limit: 100}
- {name: bare, prefix: bare.example.com, api_url: %[1]q}`, registry.URL, ns.Name))
	auths := fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, registry.Host, base64Of("robot:"+password))
	ns.Create(t, fmt.Sprintf(`{kind: Secret, metadata: {name: login}, stringData: {good: "robot:%s", bad: "robot:mistyped", .dockerconfigjson: %q}}`, password, auths))

	w := ns.Workspace(t)
	w.Config(t, fmt.Sprintf(`
data "argoimage_image" "configured" { name = "registry.example.com/acme/api" }
data "argoimage_image" "own" {
  name        = "bare.example.com/acme/api"
  constraint  = "1.x"
  pull_secret = "pullsecret:%s/login"
}
output "tags" { value = [data.argoimage_image.configured.tag, data.argoimage_image.own.tag] }`, ns.Name))
	w.Apply(t).Refute(t, "Warning")
	var tags []string
	w.Output(t, "tags", &tags)
	if !slices.Equal(tags, []string{"1.1.0-rc1", "1.0.0"}) || strings.Contains(w.Read(t, "terraform.tfstate"), password) {
		t.Errorf("got %q from updater 0.18, or the password is in the state", tags)
	}

	// Each of these would get in, were it used.
	ran := filepath.Join(w.Dir, "ran")
	w.Write(t, "docker/config.json", auths)
	testenv.WriteProgram(t, w.Dir, "login.sh", fmt.Sprintf("#!/bin/sh\ntouch %s\necho robot:%s\n", ran, password))
	w.Env["DOCKER_CONFIG"], w.Env["LOGIN"] = filepath.Join(w.Dir, "docker"), "robot:"+password
	var config strings.Builder
	for i, reference := range []string{"", "env:LOGIN", "ext:" + w.Dir + "/login.sh", "secret:" + ns.Name + "/login#bad", "pullsecret:" + ns.Name + "/forgotten"} {
		fmt.Fprintf(&config, "data \"argoimage_image\" \"n%d\" {\n name = \"bare.example.com/acme/api\"\n pull_secret = %q\n}\n", i, reference)
	}
	w.Config(t, config.String())
	result := w.Fails(t, "plan", "without a login", "env:LOGIN", "login.sh", "with the login in secret:", "forgotten")
	result.Refute(t, password, "mistyped")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the ext: program was run")
	}
}
