package check

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// guideSection matches the section of one code in the guide, and captures the code and its last line.
var guideSection = regexp.MustCompile(`(?ms)^### ([a-z-]+)\n.+?^\*\*Fix:\*\* .+?^(Severity: .*?)$`)

// guideLines returns the last line of each code's section in the guide.
func guideLines(t *testing.T) map[finding.Code]string {
	t.Helper()
	guide := string(must(os.ReadFile("../../../templates/guides/checks.md"))(t))
	lines := map[finding.Code]string{}
	for _, match := range guideSection.FindAllStringSubmatch(guide, -1) {
		if lines[finding.Code(match[1])] != "" {
			t.Errorf("the guide has two sections for %s", match[1])
		}
		lines[finding.Code(match[1])] = match[2]
	}
	return lines
}

func TestTheGuideAgreesWithTheTableOfCodes(t *testing.T) {
	lines := guideLines(t)
	for _, code := range finding.Codes() {
		entry := code.Entry()
		severity, facts := "Severity: "+string(entry.Severity), ". Needs: "+needsText(entry.Needs)+"."+updatersText(entry.Updaters)
		want := regexp.MustCompile(`^` + severity + `(, or (error|warning) if .+)?` + regexp.QuoteMeta(facts) +
			"( Refused by `validate`\\.| Cannot happen in the provider's own blocks\\.)?$")
		if !want.MatchString(lines[code]) {
			t.Errorf("the guide needs a section for %s with a fix, and the last line %q. It has %q", code, severity+facts, lines[code])
		}
		delete(lines, code)
	}
	for code := range lines {
		t.Errorf("the guide has a section for %s, which is not in the table", code)
	}
}

func needsText(set finding.Needs) string {
	var names []string
	for i, name := range []string{"config", "cluster", "registry", "git"} {
		if set&(finding.Config<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func updatersText(releases finding.Releases) string {
	from, before := updater.Version(releases.From), updater.Version(releases.Before)
	short := func(v updater.Version) string { return strings.TrimSuffix(v.String(), ".0") }
	switch {
	case from.Known() && before.Known():
		return fmt.Sprintf(" Updater: from %s, before %s.", short(from), short(before))
	case from.Known():
		return " Updater: " + short(from) + " and later."
	case before.Known():
		return " Updater: before " + short(before) + "."
	}
	return ""
}

var (
	definedCode = regexp.MustCompile(`(\w+) += define\(`)
	usedCode    = regexp.MustCompile(`\bfinding\.([A-Z]\w*)`)
)

func TestEveryCodeIsRaised(t *testing.T) {
	used := map[string]bool{}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for _, match := range usedCode.FindAllSubmatch(must(os.ReadFile(path))(t), -1) {
			used[string(match[1])] = true
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defined := definedCode.FindAllSubmatch(must(os.ReadFile("../../model/finding/codes.go"))(t), -1)
	if len(defined) != len(finding.Codes()) {
		t.Errorf("the table has %d lines for %d codes", len(defined), len(finding.Codes()))
	}
	for _, match := range defined {
		if !used[string(match[1])] {
			t.Errorf("%s is in the table, but nothing raises it", match[1])
		}
	}
}

func TestEverySilentFailureHasACode(t *testing.T) {
	failures := strings.Fields(string(must(os.ReadFile("testdata/silent-failures.txt"))(t)))
	if len(failures) != 93 {
		t.Fatalf("there are %d known failures, want 93", len(failures))
	}
	for _, code := range failures {
		if err := CheckCode(code); err != nil {
			t.Error(err)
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
