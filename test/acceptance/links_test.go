package acceptance

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const docsOnGitHub = "https://github.com/argoimage/terraform-provider-argoimage/blob/main/docs/"

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

// The registries' sites keep a relative link working only if it goes from one guide to another.
func TestLinksWorkOnTheRegistriesSites(t *testing.T) {
	t.Parallel()
	root := os.DirFS(testenv.Checkout(t))
	links := 0
	testenv.Must(t, fs.WalkDir(root, "templates", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, name)
		for _, match := range markdownLink.FindAllStringSubmatch(string(text), -1) {
			links++
			target, anchor, _ := strings.Cut(match[1], "#")
			page, isOurs := strings.CutPrefix(target, docsOnGitHub)
			switch {
			case isOurs:
			case strings.HasPrefix(target, "https://"):
				continue
			case target == "":
				page = strings.TrimPrefix(name, "templates/")
			case path.Dir(name) == "templates/guides" && !strings.Contains(target, "/"):
				page = "guides/" + target
			default:
				t.Errorf("%s: write the link to %s as a URL that starts with %s", name, target, docsOnGitHub)
				continue
			}
			if !pageHas(root, page, anchor) {
				t.Errorf("%s: %s leads nowhere", name, match[1])
			}
		}
		return err
	}))
	if links == 0 {
		t.Error("found no link")
	}
}

func TestLinksWorkInTheRepository(t *testing.T) {
	t.Parallel()
	root := os.DirFS(testenv.Checkout(t))
	for _, name := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"} {
		text, err := fs.ReadFile(root, name)
		testenv.Must(t, err)
		for _, match := range markdownLink.FindAllStringSubmatch(string(text), -1) {
			if strings.HasPrefix(match[1], "https://") {
				continue
			}
			target, anchor, _ := strings.Cut(match[1], "#")
			if !fileHas(root, cmp.Or(target, name), anchor) {
				t.Errorf("%s: %s leads nowhere", name, match[1])
			}
		}
	}
}

// pageHas reports whether a page of the docs exists, with a heading if anchor is not empty.
// A guide is looked up in its template alone, since docs/ keeps a removed one until it is generated again.
func pageHas(root fs.FS, page, anchor string) bool {
	return fileHas(root, "templates/"+page, anchor) || fileHas(root, "templates/"+page+".tmpl", anchor) ||
		path.Dir(page) != "guides" && fileHas(root, "docs/"+page, anchor)
}

// fileHas reports whether a file or a directory exists, with a heading if anchor is not empty.
func fileHas(root fs.FS, name, anchor string) bool {
	if anchor == "" {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	text, err := fs.ReadFile(root, name)
	return err == nil && slices.ContainsFunc(markdownHeading.FindAllStringSubmatch(string(text), -1), func(heading []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
	})
}
