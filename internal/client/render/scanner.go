package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// A scanner takes from manifests the little that may leave the child.
type scanner struct {
	rendering.Output
	marker string

	// These describe the manifest that is being scanned. origin says where it came from.
	origin, kind, name string
}

var (
	// definitionKind matches a CRD, which is slow to parse, and often most of a chart.
	definitionKind = regexp.MustCompile(`(?m)^kind: CustomResourceDefinition\s*$`)
	// imageText matches what can be an image, even a garbled one. Any other text stays in the child.
	imageText = regexp.MustCompile(`^[\w.:/@+-]{0,400}$`)
)

// scanText scans the manifests that one template gives.
func (s *scanner) scanText(template, text string) error {
	// Helm's way of splitting also accepts a separator that a template has joined to the next line.
	manifests := releaseutil.SplitManifests(text)
	for _, key := range slices.Sorted(maps.Keys(manifests)) {
		if definitionKind.MatchString(manifests[key]) {
			continue
		}
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(manifests[key]), &document); err != nil {
			return err
		}
		// One that has only comments has no content.
		for _, manifest := range document.Content {
			s.scanManifest(template+"#"+key, manifest)
		}
	}
	return nil
}

func (s *scanner) scanManifest(origin string, manifest *yaml.Node) {
	s.origin, s.kind, s.name = origin, field(manifest, "kind").Value, field(manifest, "metadata", "name").Value
	// Argo CD never runs a chart's tests.
	isTest := strings.HasPrefix(field(manifest, "metadata", "annotations", "helm.sh/hook").Value, "test")
	if isTest || s.kind == "Secret" || s.kind == "CustomResourceDefinition" {
		return
	}
	if strings.ContainsAny(s.name, "/@") {
		s.object("name", "a %s gets a name that Kubernetes refuses", s.kind)
	}
	s.scan(nil, manifest)
}

// scan looks at the node at a path of keys and indexes.
func (s *scanner) scan(path []string, node *yaml.Node) {
	switch node.Kind {
	case yaml.AliasNode:
		s.scan(path, node.Alias)
	case yaml.SequenceNode:
		for i, element := range node.Content {
			s.scan(append(path, strconv.Itoa(i)), element)
		}
	case yaml.MappingNode:
		s.scanMapping(path, node)
	default:
		s.MarkerElsewhere = s.MarkerElsewhere || s.marker != "" && strings.Contains(node.Value, s.marker)
	}
}

func (s *scanner) scanMapping(path []string, mapping *yaml.Node) {
	inContainers := len(path) > 1 && slices.Contains([]string{"containers", "initContainers"}, path[len(path)-2])
	image := field(mapping, "image")
	hasImage := image.Kind == yaml.ScalarNode && (inContainers || strings.ContainsAny(image.Value, ":@"))
	if hasImage {
		pointer := "/" + strings.Join(append(path, "image"), "/")
		container := rendering.Container{ID: s.origin + pointer, Kind: s.kind, Workload: s.name, Pointer: pointer, Image: image.Value}
		if inContainers {
			container.Name = field(mapping, "name").Value
			container.ID = s.origin + "/" + strings.Join(path[:len(path)-1], "/") + "/" + container.Name
		}
		if !imageText.MatchString(image.Value) || strings.Contains(image.Value, "://") {
			container.Image = "(not an image)"
		}
		s.Containers = append(s.Containers, container)
	}
	inMetadata := len(path) > 0 && path[len(path)-1] == "metadata"
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key := pair[0].Value; {
		case key == "labels" && inMetadata:
			s.checkLabels(pair[1])
		case key == "image" && hasImage, inMetadata:
		default:
			s.scan(append(path, key), pair[1])
		}
	}
}

func (s *scanner) checkLabels(labels *yaml.Node) {
	if labels.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(labels.Content, 2) {
		if key := pair[0].Value; len(validation.IsValidLabelValue(pair[1].Value)) > 0 {
			s.object(key, "the label %s of %s/%s gets a value that Kubernetes refuses", key, s.kind, s.name)
		}
	}
}

// object records an objection to a part of the manifest.
func (s *scanner) object(part, format string, args ...any) {
	s.Objections = append(s.Objections, rendering.Objection{ID: s.origin + " " + part, Reason: fmt.Sprintf(format, args...)})
}

// field returns the node at a path of keys, or a zero node. Of two equal keys the last counts, as it does for Argo CD.
func field(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		child := &yaml.Node{}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				child = node.Content[i+1]
			}
		}
		if node = child; node.Kind == yaml.AliasNode {
			node = node.Alias
		}
	}
	return node
}
