package check

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const internalPackages = "github.com/argoimage/terraform-provider-argoimage/internal/"

var (
	// pureRow matches a row of CONTRIBUTING.md's table that marks packages as pure.
	pureRow = regexp.MustCompile(`(?m)^\| (.+?) \| \*pure`)
	// impureImport matches the packages that do I/O, or know Terraform.
	impureImport = regexp.MustCompile(`^(os|os/exec|net|net/http)$|client-go|go-containerregistry|terraform-plugin|google.golang.org/grpc`)
	readsClock   = regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After)\(`)
)

func TestPurePackagesImportNoClientAndReadNoClock(t *testing.T) {
	var pure []string
	for _, row := range pureRow.FindAllStringSubmatch(string(must(os.ReadFile("../../CONTRIBUTING.md"))(t)), -1) {
		pure = append(pure, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	if !slices.Contains(pure, "check") {
		t.Fatalf("CONTRIBUTING.md marks only %q as pure", pure)
	}
	for _, name := range pure {
		pkg := must(build.ImportDir(filepath.Join("..", name), 0))(t)
		for _, imported := range pkg.Imports {
			ours, isOurs := strings.CutPrefix(imported, internalPackages)
			// Package cache only keeps values in memory.
			if isOurs && ours != "cache" && !slices.Contains(pure, ours) || impureImport.MatchString(imported) {
				t.Errorf("package %s is marked as pure, but imports %s", name, imported)
			}
		}
		for _, file := range pkg.GoFiles {
			if readsClock.Match(must(os.ReadFile(filepath.Join(pkg.Dir, file)))(t)) {
				t.Errorf("package %s is marked as pure, but %s reads the clock", name, file)
			}
		}
	}
}
