// Package rendering describes a render of a Helm or Kustomize source: what goes in, and the little that comes out.
package rendering

import "github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"

// An Input is one source, as Argo CD would hand it to Helm or Kustomize.
type Input struct {
	Source Source
	// IsChart is set for Helm, and unset for Kustomize.
	IsChart bool
	// Tree holds the files of the source's repository. It is nil for a chart from a Helm repository.
	Tree gitfiles.Tree

	// Release and Namespace are those of the Helm release.
	Release, Namespace string
	// ValueFiles and ParameterFiles hold the files of the source's valueFiles and fileParameters, in their order.
	ValueFiles, ParameterFiles []File
	// CopyDefaults renders as if the chart's defaults had been copied into the source's values.
	// A parameter with an index then changes one element of a default list, and does not replace the list.
	CopyDefaults bool

	// Marker is a text to look for in the manifests.
	Marker string
	// FindValuesOf is an image, with its tag. If it is set, the Output lists the values that may hold that image.
	FindValuesOf string
}

// A File is one that the Application names.
type File struct {
	Path, Text string
	// InArchive is set if Text is missing, because the file is in the chart's archive.
	InArchive bool
}

// An Output is what a verdict needs to know of the manifests. It holds names and images, and never a value.
type Output struct {
	// Failure says why there are no manifests, as in "Helm fails at api/templates/pod.yaml:7". It is "" if there are.
	Failure    string
	Containers []Container
	// Objections are the reasons for which Helm's schema or Kubernetes would refuse the result.
	Objections []Objection
	// MarkerElsewhere is set if the marker is in a field that is neither an image, a label nor an annotation.
	MarkerElsewhere bool
	// Kustomizations are the directories of those that were read.
	Kustomizations []string
	Values         ValuePaths
}

// A Container is a container, or another field named image, as custom resources have.
type Container struct {
	// ID is the same in two renders of a source, even if the workload's name has the tag or a random part in it.
	ID string
	// Source is the index of its source in the Application. A render leaves that to its caller.
	Source int
	// Kind and Workload are the kind and the name of its manifest.
	Kind, Workload string
	// Name is "" for a field that is not in a list of containers.
	Name string
	// Pointer is the JSON pointer of the image.
	Pointer string
	Image   string
}

// Where names the container's manifest, as in "Deployment/api".
func (c Container) Where() string { return c.Kind + "/" + c.Workload }

// An Objection is one reason to refuse a render. Its ID is the same in two renders of a source.
type Objection struct{ ID, Reason string }

// ValuePaths are the Helm values that may hold a part of an image, named as parameters are.
type ValuePaths struct {
	// Tags may hold its tag, Wholes its name together with the tag, and Names its name with or without the registry.
	Tags, Wholes, Names []string
	// Registries hold the start of its name, and Digests hold any digest.
	Registries, Digests []string
}

// Add appends the paths of another chart.
func (p *ValuePaths) Add(other ValuePaths) {
	p.Tags = append(p.Tags, other.Tags...)
	p.Wholes = append(p.Wholes, other.Wholes...)
	p.Names = append(p.Names, other.Names...)
	p.Registries = append(p.Registries, other.Registries...)
	p.Digests = append(p.Digests, other.Digests...)
}
