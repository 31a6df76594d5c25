package check

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// raisedCode matches a code where a rule, a fault or a constant for one is declared.
var raisedCode = regexp.MustCompile(`(?:Code\w*(?::| +=) +|\b(?:faultf?|addf|skip|with|listed|chosen)\((?:.*?, )??)"([a-z]+(?:-[a-z]+)+|downgrade)"`)

// raisedCodes reads the codes that the provider's source can raise.
func raisedCodes(t *testing.T) map[string]string {
	t.Helper()
	raised := map[string]string{NotChecked: "entry.go"}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(entry.Name(), "catalogue_") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range raisedCode.FindAllSubmatch(source, -1) {
			raised[string(match[1])] = path
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return raised
}

func TestEverySilentFailureIsHandledOrListedAsUnchecked(t *testing.T) {
	raised, codes := raisedCodes(t), strings.Fields(string(must(os.ReadFile("testdata/silent-failures.txt"))(t)))
	if len(codes) != 93 {
		t.Fatalf("there are %d known failures, want 93", len(codes))
	}
	for _, code := range codes {
		if _, listed := Lookup(code); !listed {
			t.Errorf("%s is not in the catalogue", code)
		}
	}
	for code, file := range raised {
		if _, listed := Lookup(code); !listed {
			t.Errorf("%s raises %s, which is not in the catalogue", file, code)
		}
	}
	seen := map[string]bool{}
	for _, section := range Catalogue {
		for _, entry := range section.Entries {
			switch unchecked := entry.Handling == Unchecked; {
			case seen[entry.Code]:
				t.Errorf("%s is listed twice", entry.Code)
			case unchecked && entry.Needs != Git:
				t.Errorf("%s is unchecked, although it needs more than git", entry.Code)
			case unchecked == (raised[entry.Code] != ""):
				t.Errorf("%s is listed as %s, and raised in %q", entry.Code, entry.Handling, raised[entry.Code])
			case entry.Cause == "" || entry.Fix == "" || entry.Severity == "" || entry.Needs == 0:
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
