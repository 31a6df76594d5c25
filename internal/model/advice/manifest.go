package advice

import (
	"cmp"
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// fieldNames gives the arguments outside the updater's settings, as their manifests spell them.
var fieldNames = map[string]string{
	"repo_url": "repoURL", "target_revision": "targetRevision", "value_files": "valueFiles", "values_object": "valuesObject",
	"ignore_difference": "ignoreDifferences", "skip_schema_validation": "skipSchemaValidation",
	"server": "server", "namespace": "namespace",
	"use_annotations": "useAnnotations", "name_pattern": "namePattern", "application_namespace": "spec.namespace",
	"api_url": "api_url", "credentials_expire": "credsexpire", "default_namespace": "defaultns",
}

// phrases gives what a manifest has in place of a block or a resource.
var phrases = strings.NewReplacer(
	"sync_policy { automated {} }", "syncPolicy: {automated: {}}",
	"helm {} block", "helm: {} block",
	"kustomize {} block", "kustomize: {} block",
	" (defaultns in the file)", "",
	"an argoimage_updater", "an ImageUpdater",
	"an image_updater block", "annotations of its own",
	", or use the reference of an argoimage_registry_credentials", "",
	", or use an argoimage_registry_credentials", "",
	"argoimage_registry_credentials or kubectl", "kubectl",
	"in an argoimage_registry", "in an entry of registries.conf",
	"of an argoimage_registry", "of an entry in registries.conf",
	"; argoimage_registry_credentials writes every spelling that is needed", "",
	", or use the reference of an argoimage_git_credentials", "",
	"an argoimage_git_credentials with an argocd_repository block", "the repository's login to Argo CD",
	"an argoimage_known_host with host = ", "to the ConfigMap argocd-ssh-known-hosts-cm the host ",
	", for instance with prune_overrides", "",
	"prune_overrides = true removes it", "remove it from the spec",
)

var field = lazily(`\b(?:` + assignment + `|` + joinedName + `)`)

// InManifests returns a message with the rest of its HCL, which is not about the updater's settings, in YAML's words.
func InManifests(message string) string {
	message = updaterResource().ReplaceAllStringFunc(message, manifestOf)
	return replace(phrases.Replace(message), field(), func(match, _ string) string {
		name, literal, assigned := strings.Cut(match, " = ")
		var parsed any
		if !assigned || fieldNames[name] == "" || json.Unmarshal([]byte(toJSON(literal)), &parsed) != nil {
			return cmp.Or(fieldNames[match], match)
		}
		return fieldNames[name] + ": " + inlineYAML(parsed)
	})
}

// updaterResource matches an example of a whole argoimage_updater, which has one reference and no images.
var updaterResource = lazily(`(?s)resource "argoimage_updater" .*?\n  }`)

func manifestOf(resource string) string {
	var declared struct {
		Name, Namespace string
		imageupdater.Ref
	}
	_, settings := parse(resource, "")
	for _, s := range settings {
		_ = json.Unmarshal([]byte(s.document()), &declared) // A rule has written it.
	}
	manifest := object.New(updater.Prefix+"v1alpha1", "ImageUpdater", object.Ref{Namespace: declared.Namespace, Name: declared.Name})
	spec, _ := imageupdater.Updater{Refs: []imageupdater.Ref{declared.Ref}}.Spec(declared.Namespace) // It has no raw spec.
	manifest.SetChild("spec", spec)
	text, _ := yaml.Marshal(manifest) // It came from JSON.
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n  ")
}
