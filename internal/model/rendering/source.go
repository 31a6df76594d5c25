package rendering

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A Source is the part of an Application's source that bears on the images that it renders.
type Source struct {
	RepoURL        string    `json:"repoURL"`
	Path           string    `json:"path"`
	Chart          string    `json:"chart"`
	TargetRevision string    `json:"targetRevision"`
	Helm           Helm      `json:"helm"`
	Kustomize      Kustomize `json:"kustomize"`
}

// Helm holds a source's settings for Helm.
type Helm struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	KubeVersion             string          `json:"kubeVersion"`
	APIVersions             []string        `json:"apiVersions"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            json.RawMessage `json:"valuesObject,omitempty"`
	Parameters              []Parameter     `json:"parameters"`
	FileParameters          []FileParameter `json:"fileParameters"`
	SkipSchemaValidation    bool            `json:"skipSchemaValidation"`
}

// A Parameter sets one Helm value.
type Parameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString"`
}

// A FileParameter sets one Helm value to the text of a file.
type FileParameter struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// Kustomize holds a source's settings for Kustomize.
type Kustomize struct {
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Namespace               string            `json:"namespace"`
	Images                  []string          `json:"images"`
	Patches                 []json.RawMessage `json:"patches"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
}

// Variables are those of Argo CD's build environment, such as ARGOCD_APP_NAME.
type Variables map[string]string

var variable = regexp.MustCompile(`\$(\$|\w+|\{\w+\})`)

// Expand replaces variables as Argo CD does: one that it does not know is empty, and "$$" is a dollar sign.
func (v Variables) Expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		return v[strings.Trim(match, "${}")]
	})
}

// Expand replaces the variables in the source's Helm parameters and Kustomize images.
func (s *Source) Expand(variables Variables) {
	for i, parameter := range s.Helm.Parameters {
		s.Helm.Parameters[i].Value = variables.Expand(parameter.Value)
	}
	for i, image := range s.Kustomize.Images {
		s.Kustomize.Images[i] = variables.Expand(image)
	}
}
