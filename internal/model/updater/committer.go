package updater

import (
	"cmp"
	"strconv"
)

// A Committer is how the updater makes its commits.
type Committer struct {
	Name, Email string
	// SignsOff is set if it ends each message with a Signed-off-by line.
	SignsOff bool
	// Signs is set if it signs its commits, with a key of its own or through GitHub's API.
	Signs bool
}

// Committer reads the Deployment's flags and variables. The zero Deployment gives the updater's defaults.
func (d Deployment) Committer(readConfigMap configMapReader) Committer {
	s := deploymentSettings{Deployment: d, configMap: readConfigMap}
	var c Committer
	// A key that only the Pod can resolve is still a key.
	c.Signs = s.value("git-commit-signing-key", "GIT_COMMIT_SIGNING_KEY") != "" || s.err != nil ||
		s.value("git-commit-method", "GIT_COMMIT_METHOD") == "api"
	c.Name = cmp.Or(s.value("git-commit-user", "GIT_COMMIT_USER"), program)
	c.Email = cmp.Or(s.value("git-commit-email", "GIT_COMMIT_EMAIL"), "noreply@argoproj.io")
	c.SignsOff, _ = strconv.ParseBool(s.variable("GIT_COMMIT_SIGN_OFF"))
	c.SignsOff = d.toggle("git-commit-sign-off", c.SignsOff)
	return c
}
