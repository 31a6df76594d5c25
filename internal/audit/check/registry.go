package check

import (
	"errors"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Listing is what an image's registry answered.
type Listing struct {
	Access
	// Err says why the tags could not be read. The rest is then zero.
	Err error

	updater.Listing
	updater.Selection
	// Eligible is the tag that wins as the updater writes it, which under the digest strategy is "tag@digest", or "".
	Eligible string
	// Missing holds those of the pinned and the written tag or digest that the registry lacks.
	Missing []string
	// Signature is the verdict on the tag that wins, if it has to be signed.
	Signature updater.Verdict
}

// Access says how a repository is reached.
type Access struct {
	// Host is that of the registry's API, and Path the repository's there.
	Host, Path string
	// Credentials is the reference to the login, or "".
	Credentials string
	// Configured is set if registries.conf has an entry for the registry.
	Configured bool
}

// registryRules ask whether the registry can be read, and whether the tag that wins is the one that was meant.
var registryRules = []Rule{
	{Code: finding.RegistryUnreachable, Needs: finding.Registry, Image: registryUnreachable},
	tagRule(finding.ImageNotFound, imageNotFound),
	tagRule(finding.NoEligibleTag, noEligibleTag),
	tagRule(finding.PrereleaseExcluded, prereleaseExcluded),
	tagRule(finding.LeadingZeroSkipped, leadingZeroSkipped),
	tagRule(finding.PlatformMismatch, platformMismatch),
	tagRule(finding.KustomizeRenameKeepsTag, kustomizeRenameKeepsTag),
	{Code: finding.SignatureUnverified, Needs: finding.Cluster, Image: cosignKeyMissing},
	tagRule(finding.SignatureUnverified, signatureUnverified),
	winnerRule(finding.AllowTagsUnanchored, allowTagsUnanchored),
	winnerRule(finding.IgnoreTagsNotGlob, ignoreTagsSubstring),
	winnerRule(finding.PrereleaseEligible, prereleaseEligible),
	winnerRule(finding.NumericTagWins, numericTagWins),
	winnerRule(finding.FloatingTagWins, floatingTagWins),
	winnerRule(finding.NumbersSortedAsText, numbersSortedAsText),
	winnerRule(finding.BuildDatesEqual, buildDatesEqual),
	winnerRule(finding.Downgrade, downgrade),
}

// A tagChoice is an image whose tags were read and judged.
type tagChoice struct {
	*Listing
	facts    *Facts
	image    *Image
	selector updater.Selector
	// name is the image's name. winner is the tag that the updater picks, and running the Pods' tag. Both may be "".
	name, winner, running string
}

// tagRule makes a rule that is asked only about an image whose tags were judged.
func tagRule(code finding.Code, rule func(tagChoice) *finding.Finding) Rule {
	return Rule{Code: code, Needs: finding.Registry, Image: func(f *Facts, i *Image) *finding.Finding {
		if i.Listing == nil || i.Listing.Err != nil || i.Listing.Fault != nil {
			return nil
		}
		return rule(tagChoice{
			Listing: i.Listing, facts: f, image: i, selector: i.Selector(f.Version),
			name: i.Name(), winner: i.Listing.Tag(), running: f.ownRunningTag(i),
		})
	}}
}

// ownRunningTag returns the tag that the Pods run, or "". Where two aliases share a repository, that is the image's own.
func (f *Facts) ownRunningTag(image *Image) string {
	tag := updater.Deref(image.Running).Tag
	if image.Running == nil || !f.isAnotherAliases(image, image.RunningTag()) {
		return tag
	}
	if own := f.ownTags(image); len(own) > 0 {
		return nameOf(own[0])
	}
	return ""
}

// winnerRule makes a rule that is asked only about a tag that a ranking chose, not one that the user named.
func winnerRule(code finding.Code, rule func(tagChoice) *finding.Finding) Rule {
	return tagRule(code, func(c tagChoice) *finding.Finding {
		if c.winner == "" || c.image.Pinned() != "" || c.ranksBy(updater.Digest) {
			return nil
		}
		return rule(c)
	})
}

func (c tagChoice) ranksBy(strategy updater.Strategy) bool { return c.selector.Strategy() == strategy }

// Explain says why a repository cannot be read, and what to do.
func (a Access) Explain(err error) string {
	switch {
	case errors.Is(err, updater.ErrNotInRegistry):
		return fmt.Sprintf("The registry %s has no repository %q, or hides it. "+
			"Correct the image's name, push the image, or give the login access to it.", a.Host, a.Path)
	case errors.Is(err, updater.ErrRegistryScope):
		return fmt.Sprintf("The registry %s lists the tags of %q only if the login asks for the scope %s, as Azure's does with "+
			"a scope-map token. The updater asks for that scope only since 1.2, and only at *.azurecr.io, so it is refused. "+
			"Upgrade it, or log in with a service principal or an identity that has the role AcrPull.",
			a.Host, a.Path, updater.MetadataScope)
	case errors.Is(err, updater.ErrRegistryRefused) && a.Credentials == "":
		return fmt.Sprintf("The registry %s refuses to list the tags of %q without a login: %s. "+
			"Check the name, and set pull_secret or the credentials of an argoimage_registry. "+
			"The updater never uses the Pods' imagePullSecrets.", a.Host, a.Path, err)
	case errors.Is(err, updater.ErrRegistryRefused):
		return fmt.Sprintf("The registry %s refuses to list the tags of %q with the login in %s: %s. "+
			"Correct the login, or check that the repository exists and that this user may pull from it.",
			a.Host, a.Path, a.Credentials, err)
	case errors.Is(err, updater.ErrRegistryPlainHTTP):
		return fmt.Sprintf("The registry %s speaks plain HTTP, but the updater uses HTTPS unless registries.conf says "+
			`otherwise. Describe it in an argoimage_registry with api_url = "http://%[1]s".`, a.Host)
	case errors.Is(err, updater.ErrRegistryCertificate):
		return fmt.Sprintf("The certificate of the registry %s is not trusted here: %s. "+
			"Unless the updater's Pod trusts its issuer, describe the registry in an argoimage_registry with ca_data "+
			"(updater 1.3 and later) or insecure = true.", a.Host, err)
	case errors.Is(err, updater.ErrRegistryRateLimit):
		return fmt.Sprintf("The registry %s has applied its rate limit: %s. "+
			"The updater shares that limit if it uses the same login or address. "+
			"Try again later, and narrow newest-build with allow_tags so that fewer manifests are read.", a.Host, err)
	case errors.Is(err, updater.ErrRegistryDown):
		return fmt.Sprintf("The registry %s cannot be read from here: %s.", a.Host, err)
	}
	return fmt.Sprintf("The repository %q of the registry %s cannot be read: %s.", a.Path, a.Host, err)
}

func registryUnreachable(f *Facts, image *Image) *finding.Finding {
	if image.Listing == nil || image.Listing.Err == nil {
		return nil
	}
	access, err := image.Listing.Access, image.Listing.Err
	problem := findingAt("name", "%s", access.Explain(err))
	if errors.Is(err, updater.ErrNotInRegistry) {
		return problem.WithSeverity(finding.Error)
	}
	// The updater's Pod may have a route or a trust that this machine lacks, so this never stops a plan.
	problem.Subject, problem.Needs = "registry "+access.Host, finding.Cluster|finding.Registry
	switch {
	case errors.Is(err, updater.ErrRegistryRateLimit):
		problem.Message += " Its images were not checked."
	case errors.Is(err, updater.ErrRegistryDown):
		problem.Message += " Its images were not checked. " +
			`If only the cluster can reach it, set check_registries = "never" or ignore this code.`
	case access.Credentials != "" && errors.Is(err, updater.ErrRegistryRefused):
		problem.Subject += " with " + access.Credentials
		// The login is the updater's own, so it is refused there too.
		if f.Audit {
			problem.Severity = finding.Error
		}
	default:
		problem.MayResolveInApply = !access.Configured
		// The updater has no login either, so it is refused too.
		if f.Audit && errors.Is(err, updater.ErrRegistryRefused) {
			problem.Severity = finding.Error
		}
		if errors.Is(err, updater.ErrRegistryRefused) && image.Alias == "" {
			problem.Message += " An image needs an alias to have a pull_secret of its own."
		}
	}
	return problem
}

func imageNotFound(c tagChoice) *finding.Finding {
	if len(c.Missing) == 0 {
		return nil
	}
	missing := c.Missing[0]
	hint := updater.DidYouMean(missing, c.Tags)
	what := "tag"
	if strings.Contains(missing, ":") {
		what, hint = "digest", ""
	}
	if missing == c.image.pinnedReference() {
		return findingAt("pin", "%s has no %s %q, so the pin cannot be deployed: new Pods would end in "+
			"ImagePullBackOff.%s Push that %[2]s, or pin one that exists.", c.name, what, missing, hint)
	}
	fix := "Push it, or deploy a tag that exists with pin."
	if c.winner != "" {
		fix = fmt.Sprintf("Push it, or deploy a tag that exists, such as %q. "+
			"The updater does so only once it finds the image in a Pod, or with force_update.", c.winner)
	}
	problem := findingAt("name", "The Application's spec names the %s %q, which %s does not have, "+
		"so new Pods end in ImagePullBackOff.%s %s", what, missing, c.name, hint, fix)
	problem.Applications = []string{c.facts.Ref.Name}
	return problem
}
