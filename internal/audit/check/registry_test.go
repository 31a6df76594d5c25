package check

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A tagCase is an image and its repository.
type tagCase struct {
	version, strategy, constraint, allow, ignore, platform, pin, running string
	// tags are in the order in which they were built. One may end in "@" and its platform.
	tags string
	// edit changes the facts once the tags are judged.
	edit func(*Image)
	// code is that of the one finding, or "" for none. Its message holds says.
	code, says string
}

func (tc tagCase) findings(t *testing.T) []finding.Finding {
	t.Helper()
	version, err := updater.ParseVersion(cmp.Or(tc.version, "1.3.0"))
	if err != nil && tc.version != "unknown" {
		t.Fatal(err)
	}
	declared := updater.Image{Alias: "app", Name: "ghcr.io/acme/api", Constraint: tc.constraint, Pin: tc.pin, Settings: updater.Settings{
		Strategy: tc.strategy, AllowTags: tc.allow, IgnoreTags: strings.Fields(tc.ignore), Platforms: strings.Fields(tc.platform),
	}}
	listing := &Listing{Access: Access{Host: "ghcr.io", Path: "acme/api"}}
	image := Image{Tracked: declared.Track(updater.Settings{}), Listing: listing}
	if tc.running != "" {
		image.Running = new(updater.ParseReference(declared.Name + ":" + tc.running))
	}
	listing.Manifests = map[string]updater.Manifest{}
	for i, text := range strings.Fields(tc.tags) {
		tag, platform, _ := strings.Cut(text, "@")
		listing.Tags = append(listing.Tags, tag)
		build := updater.Build{Platform: cmp.Or(platform, updater.DefaultPlatform), Digest: tag, Created: new(time.Unix(int64(i), 0))}
		listing.Manifests[tag] = updater.Manifest{Builds: []updater.Build{build}}
	}
	// A registry client reads only these manifests.
	reads := image.Selector(version).Reads(listing.Listing)
	maps.DeleteFunc(listing.Manifests, func(tag string, _ updater.Manifest) bool { return !slices.Contains(reads, tag) })
	listing.Selection = image.Selector(version).Select(listing.Listing, tc.running)
	if tc.edit != nil {
		tc.edit(&image)
	}
	facts := Facts{Ref: object.Ref{Namespace: "argocd", Name: "api"}, Version: version, Images: []Image{image}}
	facts.Secrets = map[object.Ref]object.Object{{Namespace: "argocd", Name: "cosign"}: {"data": map[string]any{"pub": "a2V5"}}}
	return slices.DeleteFunc(facts.Check(), func(f finding.Finding) bool {
		return !slices.ContainsFunc(registryRules, func(rule Rule) bool { return rule.Code == f.Code })
	})
}

func failing(err error, credentials string) func(*Image) {
	return func(i *Image) { i.Listing.Err, i.Listing.Credentials = err, credentials }
}

func lacking(reference string) func(*Image) {
	return func(i *Image) { i.Listing.Missing = []string{reference} }
}

func verified(verdict updater.Verdict) func(*Image) {
	return func(i *Image) {
		i.Verification = &updater.Verification{CosignKey: &updater.CosignKey{SecretName: "cosign", Key: "pub"}}
		i.Listing.Signature = verdict
	}
}

func builtTogether(sameImage bool) func(*Image) {
	return func(i *Image) {
		for _, m := range i.Listing.Manifests {
			if m.Builds[0].Created = new(time.Unix(0, 0)); sameImage {
				m.Builds[0].Digest = "one"
			}
		}
	}
}

func renamed(i *Image) {
	i.Kustomize.Name, i.Running = "placeholder", new(updater.ParseReference("placeholder:0.1"))
	// Keep the finding that says why nothing is eligible out of the way.
	i.AllowTags = "no prefix"
}

var signatureTag = "sha256-" + strings.Repeat("ab", 32) + ".sig"

var commitTags = strings.Repeat("3fa9c1d0", 5) + " " + strings.Repeat("0bc12de4", 5)

var tagCases = map[string]tagCase{
	"plain releases": {tags: "1.0.0 1.1.0 1.1 1 latest 1.2.0-rc1", running: "1.0.0"},

	"a filter leaves nothing": {allow: `^v\d+\.\d+\.\d+$`, tags: "1.4.2 1.4.3 1.4.10 1.3.0 latest", code: "no-eligible-tag",
		says: "\n\n  1.4.10 does not match allow_tags ^v\\d+\\.\\d+\\.\\d+$\n  1.4.3 does not match allow_tags ^v\\d+\\.\\d+\\.\\d+$\n" +
			"  1.4.2 does not match allow_tags ^v\\d+\\.\\d+\\.\\d+$\n  and 2 more\n\n" + `For tags like 1.4.10, write allow_tags = "^\\d+\\.\\d+\\.\\d+$".`},
	"a constraint leaves nothing":        {constraint: "~2.1", tags: "1.4.2 2.1.0-rc1 latest", code: "no-eligible-tag", says: `"~1.4" admits 1.4.2`},
	"everything is ignored":              {ignore: "1.*", tags: "1.4.2", code: "no-eligible-tag", says: `Narrow "1.*"`},
	"no tag is a version":                {tags: "main-3fa9c1d", code: "no-eligible-tag", says: `allow_tags = "^main-[0-9a-f]{7}$"`},
	"there are no tags":                  {code: "no-eligible-tag", says: "has no tags"},
	"the followed tag is absent":         {strategy: "digest", constraint: "stabel", tags: "stable", code: "no-eligible-tag", says: `Did you mean "stable"?`},
	"the followed tag is filtered out":   {strategy: "digest", constraint: "main", ignore: "main", tags: "1.0 main", code: "no-eligible-tag", says: "main matches ignore_tags"},
	"the followed tag exists":            {strategy: "digest", constraint: "latest", tags: "latest 2.0", running: "2.0"},
	"a broken filter is reported itself": {allow: "(?!x)", tags: "1.0.0"},

	"a pattern matches within a tag": {strategy: "newest-build", allow: "^main-[0-9a-f]{7}", tags: "main-3fa9c1d main-3fa9c1d-debug",
		code: "allow-tags-unanchored", says: `"^main-[0-9a-f]{7}$"`},
	"a word matches within a word":     {strategy: "newest-build", allow: "prod", tags: "prod-1 preprod-2", code: "allow-tags-unanchored", says: `"^prod-\\d+$"`},
	"a number matches within a number": {allow: `^1\.2`, tags: "1.2.3 1.20.0", code: "allow-tags-unanchored", says: `"^1\\.2\\.\\d+$"`},
	"a prefix is meant":                {strategy: "newest-build", allow: "^main", tags: "main main-3fa9c1d"},
	"a version goes on":                {allow: `\d+\.\d+`, tags: "1.2 v1.2.3"},
	"a stray match that loses":         {strategy: "newest-build", allow: "[0-9a-f]{7}", tags: "pr-3fa9c1d 4fa9c1d"},

	"a substring ignores nothing": {strategy: "newest-build", ignore: "rc", tags: "1.0 1.1-rc1", code: "ignore-tags-not-glob", says: `Write "*rc*"`},
	"a whole name is ignored":     {strategy: "newest-build", ignore: "main 1.1", tags: "main main-1.10"},

	"a release candidate wins":      {version: "1.2.2", tags: "1.0.0 1.1.0-rc1", running: "1.0.0", code: "prerelease-eligible", says: `constraint = "*"`},
	"another flavour wins":          {version: "0.18", tags: "1.1-alpine 1.1-windows", running: "1.0-alpine", code: "prerelease-eligible", says: "and not 1.1-alpine"},
	"the filter asks for a flavour": {version: "1.2.2", allow: "^[0-9.]+(-alpine)?$", tags: "1.0.0 1.1.0-alpine"},
	"every tag has a commit id":     {version: "1.2.2", tags: "1.0.0-3fa9c1d 1.1.0-g0bc12de", running: "1.0.0-3fa9c1d"},

	"only a flavour is allowed":         {constraint: "1.x", allow: "-alpine$", tags: "1.27.0 1.27.0-alpine", code: "prerelease-excluded", says: `Write constraint = "1.x-0".`},
	"there are only prereleases":        {tags: "0.1.0-beta.1", code: "prerelease-excluded", says: `">=0.0.0-0"`},
	"the running flavour is lost":       {constraint: ">=1.2 <2", tags: "1.3.0 1.3.0-alpine", running: "1.2.0-alpine", code: "prerelease-excluded", says: `">=1.2-0 <2-0"`},
	"an unknown updater may admit them": {version: "unknown", tags: "0.1.0-beta.1"},
	"and so may not go back":            {version: "unknown", tags: "1.0.0 1.1.0-rc1", running: "1.1.0-rc1"},
	"a release follows a candidate":     {constraint: "1.x", tags: "1.3.0 1.4.0-rc1", running: "1.3.0-rc2"},
	"the flavour is admitted":           {constraint: "1.x-0", allow: "-alpine$", tags: "1.27.0 1.27.0-alpine", running: "1.26.0-alpine"},

	"a date wins":                   {tags: "1.4.2 20240115", code: "numeric-tag-wins", says: `constraint = "1.x"`},
	"build numbers win":             {tags: "1.4.2 481 482", running: "1.4.2", code: "numeric-tag-wins", says: "major version 482"},
	"an all-digit commit wins":      {tags: "3fa9c1d 4815162", code: "numeric-tag-wins", says: "newest-build"},
	"there are only build numbers":  {tags: "481 482"},
	"the project moved on to dates": {tags: "1.4.2 2024.1.0 2024.2.0"},
	"a major's short name":          {tags: "1.9.0 2.0 v2"},
	"the constraint holds them off": {constraint: "1.x", tags: "1.4.2 20240115", running: "20240115"},

	"a leading zero hides the winner": {version: "0.16", tags: "20.10 22.04", code: "leading-zero-skipped", says: "22.04 should win"},
	"a leading zero hides a loser":    {version: "0.16", tags: "22.04 22.10"},

	"the constraint goes back":    {constraint: "~1.4", tags: "1.4.2 1.5.0", running: "1.5.0", code: "downgrade", says: "1.5.0 is outside the constraint ~1.4"},
	"the running tag was deleted": {tags: "1.4.2", running: "1.5.0", code: "downgrade", says: "no longer has 1.5.0"},
	"9 sorts after 10":            {strategy: "alphabetical", tags: "build-9 build-10", running: "build-10", code: "downgrade", says: "older build-9"},
	"a backport is built later":   {strategy: "newest-build", tags: "2.0.0 1.9.5", running: "2.0.0", code: "downgrade", says: `pin = "1.9.5"`},
	"commit ids have no order":    {strategy: "newest-build", tags: "9815162 4815162", running: "9815162"},
	"a pin goes back":             {pin: "1.4.2", tags: "1.4.2 1.5.0", running: "1.5.0"},

	"a later build is filtered out": {strategy: "newest-build", allow: "^rel-", tags: "rel-1 rel-2 fix-3", running: "fix-3", code: "downgrade", says: "fix-3 does not match"},
	"an earlier one is":             {strategy: "newest-build", allow: "^rel-", tags: "fix-0 rel-1 rel-2", running: "fix-0"},
	"a moving tag is left":          {strategy: "newest-build", allow: "^rel-", tags: "rel-1 latest", running: "latest"},
	"a higher number runs":          {strategy: "alphabetical", tags: "main-9 main-11", running: "main-11", code: "downgrade", says: `Write strategy = "newest-build", or pad`},
	"a higher release runs":         {strategy: "alphabetical", tags: "1.9.0 1.10.0", running: "1.10.0", code: "downgrade", says: `strategy = "semver"`},

	"later builds never win":      {strategy: "alphabetical", tags: "main-9 main-10 main-11", running: "main-9", code: "numbers-sorted-as-text", says: "not main-11"},
	"nor on a new Application":    {strategy: "alphabetical", tags: "dev 99 100", allow: `^\d+$`, code: "numbers-sorted-as-text", says: "newest-build"},
	"nor with a commit id":        {strategy: "alphabetical", tags: "b9-3fa9c1d b10-0bc12de", code: "numbers-sorted-as-text", says: "not b10-0bc12de"},
	"nor do later releases":       {strategy: "alphabetical", tags: "v1.9.0 v1.10.0", code: "numbers-sorted-as-text", says: "semver"},
	"padded numbers sort rightly": {strategy: "alphabetical", tags: "main-09 main-10 main-11", running: "main-09"},
	"commit ids have no numbers":  {strategy: "alphabetical", tags: "main-9fa9c1d main-10bc2de"},

	"commits beside latest":    {tags: commitTags + " latest", code: "no-eligible-tag", says: `strategy = "newest-build" with allow_tags = "^[0-9a-f]{40}$"`},
	"commits under a range":    {constraint: "~1", tags: commitTags, code: "no-eligible-tag", says: "remove constraint"},
	"commits behind a filter":  {allow: "^v", tags: commitTags + " latest", code: "no-eligible-tag", says: "newest-build"},
	"there is only latest":     {tags: "latest " + signatureTag, code: "no-eligible-tag", says: `follow_tag = "latest"`},
	"a filter and a range":     {allow: "^v", constraint: "~2", tags: "1.4.2", code: "no-eligible-tag", says: `with constraint = "~1.4"`},
	"only a moving tag passes": {strategy: "newest-build", allow: "^latest$", tags: "latest", code: "floating-tag-wins", says: "follow_tag"},

	"latest wins":       {strategy: "alphabetical", tags: "2025-01-15 latest", code: "floating-tag-wins", says: `"^\\d+-\\d+-\\d+$"`},
	"a signature wins":  {strategy: "newest-build", tags: "3fa9c1d " + signatureTag, code: "floating-tag-wins", says: "cannot run"},
	"latest is ignored": {strategy: "newest-build", ignore: "latest", tags: "abcdefa latest"},
	"a pin to latest":   {pin: "latest", tags: "1.0 latest"},

	"a letter counts the builds":   {strategy: "alphabetical", allow: "^rel-", tags: "rel-a rel-b", running: "rel-a"},
	"a commit id has no digit":     {strategy: "newest-build", tags: "main-3fa9c1d main-fabcdea"},
	"latest beats lettered builds": {strategy: "newest-build", tags: "rel-a rel-b latest", code: "floating-tag-wins", says: `"^rel-[a-z]$"`},
	"a branch of two words wins":   {strategy: "newest-build", tags: "main-1 feature-cart", code: "floating-tag-wins", says: "feature-cart"},

	"two images share a date": {strategy: "newest-build", tags: "b1 b2", edit: builtTogether(false), code: "build-dates-equal", says: "1970-01-01T00:00:00Z"},
	"one image has two tags":  {strategy: "newest-build", tags: "b1 b2", edit: builtTogether(true)},

	"no image for the platform":  {strategy: "newest-build", platform: "linux/arm64", tags: "b1", code: "platform-mismatch", says: "b1 is built only for linux/amd64"},
	"none for the usual one":     {strategy: "digest", constraint: "main", tags: "main@linux/arm64", code: "platform-mismatch", says: `platforms = ["linux/arm64"]`},
	"newer images lack it":       {strategy: "newest-build", tags: "b1 b2@linux/arm64", code: "platform-mismatch", says: "will stay at b1"},
	"a tag for another platform": {strategy: "newest-build", tags: "b1 b2-arm64@linux/arm64"},

	"the winner is unsigned":    {tags: "1.0", edit: verified(updater.Unsigned), code: "signature-unverified", says: "no cosign signature"},
	"a later layer is not read": {tags: "1.0", edit: verified(updater.SignedInLaterLayer), code: "signature-unverified", says: "only the first layer"},
	"referrers hide a .sig":     {tags: "1.0", edit: verified(updater.SignedBehindOthers), code: "signature-unverified", says: "only the referrers"},
	"Docker media types":        {tags: "1.0", edit: verified(updater.SignedInDockerFormat), code: "signature-unverified", says: "only OCI manifests"},
	"another key signed it":     {tags: "1.0", edit: verified(updater.SignedByOthers), code: "signature-unverified", says: "not signed with"},
	"the key is no key":         {tags: "1.0", edit: verified(updater.KeyUnusable), code: "signature-unverified", says: "cosign.pub"},
	"the Secret lacks the key":  {tags: "1.0", edit: func(i *Image) { verified(0)(i); i.Verification.CosignKey.Key = "pem" }, code: "signature-unverified", says: "argocd/cosign"},
	"the winner is signed":      {tags: "1.0", edit: verified(updater.Signed)},

	"a rename with an empty pool":  {version: "1.1.3", tags: "main", edit: renamed, code: "kustomize-rename-keeps-tag", says: "ghcr.io/acme/api:0.1"},
	"a rename with a tag":          {version: "1.1.3", tags: "0.0.1", edit: renamed},
	"a rename on a newer updater":  {version: "1.2.0", tags: "main", edit: renamed},
	"the pinned tag is missing":    {pin: "v1.4.2", tags: "1.4.2", edit: lacking("v1.4.2"), code: "image-not-found", says: `Did you mean "1.4.2"?`},
	"the written digest is gone":   {tags: "1.4.2", edit: lacking("sha256:ab"), code: "image-not-found", says: `the digest "sha256:ab"`},
	"the repository is missing":    {edit: failing(updater.ErrNotInRegistry, ""), code: "registry-unreachable", says: `no repository "acme/api"`},
	"a login is needed":            {edit: failing(updater.ErrRegistryRefused, ""), code: "registry-unreachable", says: "set pull_secret"},
	"the login is refused":         {edit: failing(updater.ErrRegistryRefused, "pullsecret:argocd/ghcr"), code: "registry-unreachable", says: "pullsecret:argocd/ghcr"},
	"the registry is plain HTTP":   {edit: failing(updater.ErrRegistryPlainHTTP, ""), code: "registry-unreachable", says: `api_url = "http://ghcr.io"`},
	"the authority is private":     {edit: failing(updater.ErrRegistryCertificate, ""), code: "registry-unreachable", says: "ca_data"},
	"the registry answers 429":     {edit: failing(updater.ErrRegistryRateLimit, ""), code: "registry-unreachable", says: "its rate limit"},
	"the registry does not answer": {edit: failing(request.Because(updater.ErrRegistryDown, errors.New("timeout")), ""), code: "registry-unreachable", says: "timeout"},
}

func TestRegistryRules(t *testing.T) {
	for name, tc := range tagCases {
		t.Run(name, func(t *testing.T) {
			var codes, messages string
			for _, f := range tc.findings(t) {
				codes, messages = codes+string(f.Code), messages+f.Message
			}
			if codes != tc.code || !strings.Contains(messages, tc.says) || strings.Contains(messages, "%!") {
				t.Errorf("got %q: %s\nwant %q: %s", codes, messages, tc.code, tc.says)
			}
		})
	}
	for _, rule := range registryRules {
		fires := false
		for _, tc := range tagCases {
			fires = fires || tc.code == string(rule.Code)
		}
		if !fires {
			t.Errorf("no case raises %s", rule.Code)
		}
	}
}

func TestEachAliasOfARepositoryIsComparedWithItsOwnRunningTag(t *testing.T) {
	for pushed, downgrades := range map[string]string{"1.0.0 1.1.0 2.0.0": "", "1.0.0 2.0.0": "runs 1.1.0"} {
		s := scene{
			list:   "app=" + image + ":~1,next=" + image + ":~2",
			status: "sourceType: Helm, summary: {images: ['" + image + ":2.0.0', '" + image + ":1.1.0']}",
			edit: func(f *Facts) {
				for i := range f.Images {
					listing := &Listing{Listing: updater.Listing{Tags: strings.Fields(pushed)}}
					listing.Selection = f.Images[i].Selector(f.Version).Select(listing.Listing, "")
					f.Images[i].Listing = listing
				}
			},
		}
		var said string
		for _, f := range s.findings(t) {
			if f.Code == finding.Downgrade {
				said += f.Message
			}
		}
		if (said == "") != (downgrades == "") || !strings.Contains(said, downgrades) {
			t.Errorf("with the tags %s, want %q, got %q", pushed, downgrades, said)
		}
	}
}
