package check

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// raisedCode matches the use of a code.
var raisedCode = regexp.MustCompile(`\bfinding\.([A-Z]\w*)`)

// codeConstant matches the declaration of a code.
var codeConstant = regexp.MustCompile(`(\w+) +Code = "(.+)"`)

// raisedCodes reads the codes that the provider's source can raise.
func raisedCodes(t *testing.T) map[finding.Code]string {
	t.Helper()
	raised, byName := map[finding.Code]string{}, map[string]finding.Code{}
	for _, match := range codeConstant.FindAllStringSubmatch(string(must(os.ReadFile("../../model/finding/codes.go"))(t)), -1) {
		byName[match[1]] = finding.Code(match[2])
	}
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(entry.Name(), "catalogue_") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range raisedCode.FindAllSubmatch(source, -1) {
			if code, declared := byName[string(match[1])]; declared {
				raised[code] = path
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return raised
}

func TestEverySilentFailureIsHandled(t *testing.T) {
	raised, failures := raisedCodes(t), strings.Fields(string(must(os.ReadFile("testdata/silent-failures.txt"))(t)))
	if len(failures) != 93 {
		t.Fatalf("there are %d known failures, want 93", len(failures))
	}
	for _, code := range failures {
		if _, listed := Lookup(finding.Code(code)); !listed {
			t.Errorf("%s is not in the catalogue", code)
		}
	}
	for code, file := range raised {
		if _, listed := Lookup(code); !listed {
			t.Errorf("%s raises %s, which is not in the catalogue", file, code)
		}
	}
	seen := map[finding.Code]bool{}
	for _, section := range Catalogue {
		for _, entry := range section.Entries {
			switch {
			case seen[entry.Code]:
				t.Errorf("%s is listed twice", entry.Code)
			case raised[entry.Code] == "":
				t.Errorf("%s is listed, but nothing raises it", entry.Code)
			case entry.Cause == "" || entry.Fix == "" || entry.Example == "" || entry.Severity == "" || entry.Needs == 0:
				t.Errorf("%s is not described in full", entry.Code)
			}
			seen[entry.Code] = true
		}
	}
}

func TestCheckCodeSuggestsTheNearest(t *testing.T) {
	if err := CheckCode(" no-auto-sync\n"); err != nil {
		t.Error(err)
	}
	if err := CheckCode("no_autosync"); err == nil || !strings.Contains(err.Error(), `Did you mean "no-auto-sync"?`) {
		t.Errorf("got %v", err)
	}
}
