package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// credentialRules ask whether the updater can log in to the registries and to git.
var credentialRules = []Rule{
	{Code: finding.SecretCrossNamespace, Needs: finding.Config, Image: pullSecretElsewhere},
	{Code: finding.SecretCrossNamespace, Needs: finding.Config, Config: gitSecretElsewhere},
	{Code: finding.MethodInvalid, Needs: finding.Config, Config: gitSecretWithoutNamespace},
	{Code: finding.GitURLUnsupported, Needs: finding.Config, Config: gitURLUnsupported},
	{Code: finding.CredentialsRefInvalid, Needs: finding.Cluster, Image: entryLoginMalformed},
	{Needs: finding.Cluster, Image: loginUnusable},
	{Needs: finding.Cluster, Image: entryLoginUnreadable},
	{Needs: finding.Cluster, Config: pushUnusable},
	{Code: finding.SecretUnreadable, Needs: finding.Cluster, Image: cosignKeyForbidden},
	{Code: finding.RegistryCredentialsStale, Needs: finding.Cluster, Image: loginStale},
}

// registryEntry returns the entry of registries.conf that serves an image, and whether the file could be read.
func (f *Facts) registryEntry(image *Image) (registriesconf.Entry, bool) {
	i := cmp.Or(f.Installation, &Installation{})
	return i.Registries.Lookup(image.Reference, f.Version), i.RegistriesRead
}

// credential returns the reference that the updater logs in with: the image's own, else its registry's.
func (f *Facts) credential(image *Image) (updater.Credential, bool) {
	entry, _ := f.registryEntry(image)
	c, err := updater.ParseCredential(cmp.Or(image.PullSecret, entry.Credentials))
	return c, err == nil
}

// entryCredential returns the credentials of the registry of an image that has its own.
// Before 1.2 the updater reads both.
func (f *Facts) entryCredential(image *Image) (updater.Credential, bool) {
	entry, _ := f.registryEntry(image)
	c, err := updater.ParseCredential(entry.Credentials)
	return c, err == nil && image.PullSecret != "" && f.Version.Before(1, 2, 0)
}

// GitSecret returns the Secret that the write-back names as its credentials, if it names one.
func (f *Facts) GitSecret() (object.Ref, bool) {
	ref, named := f.WriteBack.Secret()
	ref.Namespace = cmp.Or(ref.Namespace, f.Ref.Namespace)
	return ref, named && object.CheckName(ref.Name) == nil && object.CheckNamespace(ref.Namespace) == nil
}

// WantedSecrets lists the Secrets that the rules look at. The Installation must be known first.
func (f *Facts) WantedSecrets() []object.Ref {
	var refs []object.Ref
	addSecretOf := func(c updater.Credential, used bool) {
		if used && c.Secret.Name != "" && !slices.Contains(refs, c.Secret) {
			refs = append(refs, c.Secret)
		}
	}
	for i := range f.Images {
		image := &f.Images[i]
		addSecretOf(f.credential(image))
		addSecretOf(f.entryCredential(image))
		if ref, ok := f.keySecret(image); ok {
			refs = append(refs, ref)
		}
	}
	if ref, ok := f.GitSecret(); ok && f.hasImages() {
		refs = append(refs, ref)
	}
	return refs
}

// WantsRepoCreds reports whether the updater commits with Argo CD's own credentials.
func (f *Facts) WantsRepoCreds() bool {
	login := f.WriteBack.Declared().Credentials
	return f.hasImages() && (login == "" || login == updater.RepoCreds) && f.Repository() != ""
}

const ownNamespaceOnly = "Updater %s uses only Secrets in the Application's own namespace, which is %q. " +
	"It refuses the Secret %s, and %s. "

func pullSecretElsewhere(f *Facts, image *Image) *finding.Finding {
	c, err := updater.ParseCredential(image.PullSecret)
	if err != nil || c.Secret.Name == "" || c.Secret.Namespace == f.Ref.Namespace {
		return nil
	}
	return findingAt("pull_secret", ownNamespaceOnly+"Create the Secret in that namespace, or set it as the "+
		"credentials of an argoimage_registry.", f.Version, f.Ref.Namespace, c.Secret, "skips the image")
}

func gitSecretElsewhere(f *Facts) *finding.Finding {
	if ref, ok := f.GitSecret(); ok && ref.Namespace != f.Ref.Namespace {
		return findingAt("write_back.credentials", ownNamespaceOnly+"Create the Secret in that namespace, "+
			`or use the credentials "repocreds".`, f.Version, f.Ref.Namespace, ref, "commits nothing")
	}
	return nil
}

func gitSecretWithoutNamespace(f *Facts) *finding.Finding {
	written, _ := f.WriteBack.Secret()
	if ref, ok := f.GitSecret(); ok && written.Namespace == "" && f.Version.Before(1, 3, 0) {
		return findingAt("write_back.credentials", "Updater %s needs the Secret's namespace, "+
			"and commits nothing without it. Write %q.", f.Version, "secret:"+ref.String())
	}
	return nil
}

func gitURLUnsupported(f *Facts) *finding.Finding {
	if _, named := f.WriteBack.Secret(); !named || f.Repository() == "" {
		return nil
	}
	return findingFromFault("write_back.repository", credentials.CheckGitURL(f.Repository()))
}

func (f *Facts) secretForbidden(attribute string, ref object.Ref) *finding.Finding {
	if !slices.Contains(f.ForbiddenSecrets, ref) {
		return nil
	}
	problem := findingAt(attribute, "The updater's service account may not read the Secret %s, so it cannot log in. "+
		"Its stock role covers only %q. Put the Secret there, or bind a Role in %q that lets it get this Secret.",
		ref, f.Installation.Namespace, ref.Namespace)
	problem.Code = finding.SecretUnreadable
	return aboutSecret(ref, problem).MarkMayResolveInApply()
}

// aboutSecret makes a finding, which may be nil, one about a Secret that many Applications may name.
func aboutSecret(ref object.Ref, problem *finding.Finding) *finding.Finding {
	if problem == nil {
		return nil
	}
	return problem.WithSubject("Secret " + ref.String())
}

func cosignKeyForbidden(f *Facts, image *Image) *finding.Finding {
	ref, verifies := f.keySecret(image)
	if !verifies {
		return nil
	}
	problem := f.secretForbidden("verification", ref)
	if problem != nil {
		problem.Message = fmt.Sprintf("The updater's service account may not read the Secret %s, "+
			"which holds the cosign key, so it skips %s. Its stock role covers only %q. Bind a Role in %q that lets "+
			"it get this Secret.", ref, image.Name(), f.Installation.Namespace, ref.Namespace)
	}
	return problem
}

func loginUnusable(f *Facts, image *Image) *finding.Finding {
	c, ok := f.credential(image)
	secret, read := f.Secrets[c.Secret]
	if !ok || !read {
		return nil
	}
	entry, certain := f.registryEntry(image)
	_, err := credentials.ReadLogin(c, secret, entry.APIURL)
	problem := aboutSecret(c.Secret, findingFromFault("pull_secret", err))
	switch {
	case problem == nil:
		problem = f.secretForbidden("pull_secret", c.Secret)
	case problem.Code == finding.PullsecretHostMismatch && !certain:
		return nil // The file may give the registry another address.
	case problem.Code == finding.PullsecretHostMismatch:
		problem.Subject += ", registry " + entry.ID()
	default:
		problem.MayResolveInApply = secret == nil
	}
	if image.PullSecret == "" {
		return aboutRegistryEntry(entry, problem)
	}
	return problem
}

func entryLoginUnreadable(f *Facts, image *Image) *finding.Finding {
	c, ok := f.entryCredential(image)
	secret, read := f.Secrets[c.Secret]
	if !ok || !read {
		return nil
	}
	entry, _ := f.registryEntry(image)
	_, err := credentials.ReadLogin(c, secret, entry.APIURL)
	problem := cmp.Or(findingFromFault("pull_secret", err), f.secretForbidden("pull_secret", c.Secret))
	// A login of the wrong shape may still be read, and is never sent.
	if problem == nil || problem.Code == finding.SecretShapeInvalid {
		return nil
	}
	problem.MayResolveInApply = problem.MayResolveInApply || secret == nil
	problem.Message += " Before 1.2, that also stops the images of this registry that have their own pull_secret."
	return aboutRegistryEntry(entry, problem)
}

// entryLoginMalformed finds what the updater accepts at its start, and fails on at each use.
func entryLoginMalformed(f *Facts, image *Image) *finding.Finding {
	entry, _ := f.registryEntry(image)
	if entry.Credentials == "" || image.PullSecret != "" && !f.Version.Before(1, 2, 0) {
		return nil
	}
	_, err := updater.ParseCredential(entry.Credentials)
	return aboutRegistryEntry(entry, findingFromFault("pull_secret", err))
}

// aboutRegistryEntry makes a finding, which may be nil, one about the credentials of an entry of registries.conf.
func aboutRegistryEntry(entry registriesconf.Entry, problem *finding.Finding) *finding.Finding {
	if problem == nil {
		return nil
	}
	problem.Message = fmt.Sprintf("The registry %q of registries.conf has unusable credentials. %s",
		entry.Name, problem.Message)
	return problem.WithSubject("registry " + entry.ID())
}

// Push describes the commits that the updater would push.
func (f *Facts) Push() credentials.Push {
	push := credentials.Push{URL: f.Repository(), PullRequest: unknown.IsSet(f.WriteBack.PullRequest), Version: f.Version}
	if f.App != nil {
		push.Project = f.App.Spec.Project
	}
	return push
}

// CanLogInToGit reports whether the updater's git credentials were read, and no finding says that they are unusable.
func (f *Facts) CanLogInToGit() bool {
	ref, named := f.GitSecret()
	if !named {
		return f.WantsRepoCreds() && f.RepoCreds != nil && !unknown.In(f.Push().Project) && pushUnusable(f) == nil
	}
	refused := gitSecretWithoutNamespace(f) != nil || f.Version.AtLeast(1, 3, 0) && gitSecretElsewhere(f) != nil
	return f.Secrets[ref] != nil && !refused && pushUnusable(f) == nil
}

func pushUnusable(f *Facts) *finding.Finding {
	const at = "write_back.credentials"
	push := f.Push()
	if ref, named := f.GitSecret(); named {
		secret, read := f.Secrets[ref]
		switch {
		case !read:
			return nil
		case secret == nil:
			return aboutSecret(ref, findingFromFault(at, credentials.Absent(ref))).MarkMayResolveInApply()
		case push.URL == "":
			return f.secretForbidden(at, ref)
		}
		return cmp.Or(aboutSecret(ref, findingFromFault(at, push.CheckSecret(ref, secret))), f.secretForbidden(at, ref))
	}
	// Which of Argo CD's credentials apply depends on the Application's project.
	if f.RepoCreds == nil || f.App == nil || unknown.In(push.Project) {
		return nil
	}
	problem := findingFromFault(at, push.CheckRepoCreds(f.RepoCreds))
	if problem != nil {
		problem.MayResolveInApply = !push.HasRepoCreds(f.RepoCreds)
		problem.Subject = "repository " + redact.URL(push.URL)
	}
	return problem
}
