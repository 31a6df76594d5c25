package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

var ignoredImageRules = []Rule{{Needs: finding.Config, Image: imageIgnored}}

var (
	// imagePath matches a JSON pointer or a jq expression that ends in the image of a container, and captures its list.
	imagePath = regexp.MustCompile(`[./](containers|initContainers)\b(.*)[./]image$`)
	// pickedIndex and pickedName match the ways in which such a path picks one container.
	pickedIndex = regexp.MustCompile(`^[/\[](\d+)`)
	pickedName  = regexp.MustCompile(`\.name\s*==\s*"([^"]*)"`)
)

// imageIgnored finds a rule of ignoreDifferences that keeps Argo CD from seeing the updater's write.
func imageIgnored(f *Facts, image *Image) *finding.Finding {
	// Without a render, the image is taken to be that of the first container, in a workload of any name.
	containers := []rendering.Container{{Pointer: "/containers/0/image"}}
	if f.hasTrial() {
		containers = f.verdictOf(image).containers
	}
	for _, rule := range f.App.Raw.Child("spec").Children("ignoreDifferences") {
		for _, path := range ignoredPaths(rule) {
			if !slices.ContainsFunc(containers, func(c rendering.Container) bool { return ignores(rule, path, c) }) {
				continue
			}
			problem := findingAtField("spec.ignoreDifferences", "A rule of ignore_difference covers %s, which is where "+
				"the updater's write shows. Argo CD then sees no change to sync, so the updater reports success, and "+
				"nothing is deployed. Remove that path: the updater's write is never a difference.", path)
			problem.Code = finding.OverrideNotDeployed
			if f.WriteBack.InGit() {
				problem.Code = finding.CommitNotDeployed
			}
			return problem.WithSeverity(finding.Warning)
		}
	}
	return nil
}

// ignores reports whether one path of a rule covers a container's image. What the container lacks fits any rule.
func ignores(rule object.Object, path string, container rendering.Container) bool {
	fits := func(wanted, actual string) bool {
		return wanted == "" || wanted == "*" || actual == "" || wanted == actual
	}
	match := imagePath.FindStringSubmatch(strings.TrimSpace(path))
	if match == nil || !fits(rule.GetString("kind"), container.Kind) || !fits(rule.GetString("name"), container.Workload) {
		return false
	}
	list, picker := match[1], match[2]
	if index := pickedIndex.FindStringSubmatch(picker); index != nil {
		return strings.HasSuffix(container.Pointer, "/"+list+"/"+index[1]+"/image")
	}
	if name := pickedName.FindStringSubmatch(picker); name != nil {
		return name[1] == container.Name
	}
	return !strings.Contains(picker, "select") && strings.Contains(container.Pointer, "/"+list+"/")
}
