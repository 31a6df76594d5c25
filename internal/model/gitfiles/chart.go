package gitfiles

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"gopkg.in/yaml.v2"
)

// maxChartEntries ends the reading of a chart whose links or dependencies lead back to itself.
const maxChartEntries = 10_000

// ChartFiles are a chart in git, as "helm dependency build" would leave it.
type ChartFiles struct {
	// Files holds the text of each file, by its path within the chart.
	Files map[string]string
	// Downloads holds the dependencies that git lacks, by the path that their archive should have within the chart.
	Downloads map[string]Dependency

	tree    Tree
	entries int
	// unreadArchives says why each subchart's archive is missing, unless a dependency takes its place.
	unreadArchives map[string]error
}

// A Dependency is a chart in a Helm or OCI repository. Its version may be a range.
type Dependency struct {
	Name       string `yaml:"name"`
	Version    string `yaml:"version"`
	Repository string `yaml:"repository"`
}

// ChartFiles collects the chart in a directory, and the charts of the same commit that it depends on.
func (t Tree) ChartFiles(dir string) (*ChartFiles, error) {
	chart := &ChartFiles{Files: map[string]string{}, Downloads: map[string]Dependency{}, tree: t, unreadArchives: map[string]error{}}
	if err := chart.addChart(Join(dir, ""), ""); err != nil {
		return nil, err
	}
	if names := slices.Sorted(maps.Keys(chart.unreadArchives)); len(names) > 0 {
		return nil, chart.unreadArchives[names[0]]
	}
	return chart, nil
}

// addChart adds the chart in a directory of the tree, under a directory of the result.
func (c *ChartFiles) addChart(dir, as string) error {
	if !c.tree.Follow(dir).IsDir() {
		return fmt.Errorf("%s is not a directory of the repository", dir)
	}
	if err := c.addDir(dir, as); err != nil {
		return err
	}
	wanted, err := c.dependencies(as, "Chart.yaml", "requirements.yaml")
	if err != nil {
		return err
	}
	locked, _ := c.dependencies(as, "Chart.lock", "requirements.lock") // Helm reports a lock file that is malformed.
	for i, dependency := range wanted {
		// The lock file lists the dependencies in the order of Chart.yaml.
		if i < len(locked) && locked[i].Name == dependency.Name {
			dependency.Version = locked[i].Version
		}
		if err := c.addDependency(dir, as, dependency); err != nil {
			return err
		}
	}
	return nil
}

func (c *ChartFiles) addDependency(dir, as string, dependency Dependency) error {
	subchart := path.Join(as, "charts", dependency.Name)
	if dependency.Repository == "" || c.hasSubchart(subchart) {
		return nil
	}
	maps.DeleteFunc(c.unreadArchives, func(name string, _ error) bool { return isArchiveOf(subchart, name) })
	if local, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
		return c.addChart(Join(dir, local), subchart)
	}
	c.Downloads[subchart+"-"+dependency.Version+".tgz"] = dependency
	return nil
}

// archiveEnd matches what follows a chart's name in the name of its archive.
var archiveEnd = regexp.MustCompile(`^-v?\d[^/]*\.tgz$`)

func isArchiveOf(subchart, name string) bool {
	end, found := strings.CutPrefix(name, subchart)
	return found && archiveEnd.MatchString(end)
}

// hasSubchart reports whether a chart is there already, as a directory or as an archive.
func (c *ChartFiles) hasSubchart(subchart string) bool {
	for name := range c.Files {
		if name == subchart+"/Chart.yaml" || isArchiveOf(subchart, name) {
			return true
		}
	}
	return false
}

// shapesManifests matches the paths within a chart, or within its subcharts, that a render cannot do without.
var shapesManifests = regexp.MustCompile(`^(charts/[^/]+/)*((Chart|values|requirements)\.yaml|charts|templates(/.*)?)$`)

func (c *ChartFiles) addDir(dir, as string) error {
	for _, listed := range c.tree.Follow(dir).Dir {
		if c.entries++; c.entries > maxChartEntries {
			return fmt.Errorf("the chart has more than %d files, which is the limit", maxChartEntries)
		}
		name, nameInChart := path.Join(dir, listed.Name), path.Join(as, listed.Name)
		entry := c.tree.Follow(name)
		switch {
		case entry == nil:
		case entry.IsDir():
			if err := c.addDir(name, nameInChart); err != nil {
				return err
			}
		case entry.Unreadable == "":
			c.Files[nameInChart] = entry.Text
		case shapesManifests.MatchString(nameInChart), entry.Mode == filemode.Submodule && strings.HasPrefix(nameInChart, "charts/"):
			return fmt.Errorf("%s is %s", name, entry.Unreadable)
		// Any other file that is too large to read is an archive, or else a CRD, a dashboard or a picture.
		case path.Base(as) == "charts" && path.Ext(name) == ".tgz":
			c.unreadArchives[nameInChart] = fmt.Errorf("%s is %s", name, entry.Unreadable)
		}
	}
	return nil
}

// dependencies returns those in a file of a collected chart, or else in the file that Helm 2 had in its place.
func (c *ChartFiles) dependencies(dir, name, helm2Name string) ([]Dependency, error) {
	var file struct {
		Dependencies []Dependency `yaml:"dependencies"`
	}
	text := cmp.Or(c.Files[path.Join(dir, helm2Name)], c.Files[path.Join(dir, name)])
	if err := checkYAMLSize(path.Join(dir, name), text); err != nil {
		return nil, err
	}
	if yaml.Unmarshal([]byte(text), &file) != nil {
		return nil, malformed(path.Join(dir, name))
	}
	return file.Dependencies, nil
}
