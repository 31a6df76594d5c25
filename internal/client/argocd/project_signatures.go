package argocd

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/util/glob"
)

// sourceIntegrity is the part of a project that succeeds signatureKeys in Argo CD 3.5.
type sourceIntegrity struct {
	Git struct{ Policies []signaturePolicy }
}

type signaturePolicy struct {
	// Repos holds globs. One that starts with "!" excludes.
	Repos []struct{ URL string }
	GPG   struct{ Mode string }
}

// DemandsSignatures reports whether Argo CD syncs only signed commits of a repository.
func (p *Project) DemandsSignatures(url string) bool {
	return len(p.spec.SignatureKeys) > 0 || slices.ContainsFunc(p.integrity.Git.Policies, func(policy signaturePolicy) bool {
		return policy.GPG.Mode != "none" && policy.covers(url)
	})
}

func (p signaturePolicy) covers(url string) bool {
	covered := false
	for _, repo := range p.Repos {
		pattern, excludes := strings.CutPrefix(repo.URL, "!")
		if glob.Match(pattern, url) {
			if excludes {
				return false
			}
			covered = true
		}
	}
	return covered
}
