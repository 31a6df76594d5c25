// Command checkspage writes the guide that lists every check, from the catalogue.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

//go:generate go run . ../../../templates/guides/checks.md

//go:embed page.md.tmpl
var page string

func main() {
	var text strings.Builder
	err := template.Must(template.New("page").Funcs(template.FuncMap{"versions": versions, "needs": needs}).Parse(page)).Execute(&text, check.Catalogue)
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(text.String()), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func versions(vs check.Versions) string {
	short := func(v updater.Version) string { return strings.TrimSuffix(v.String(), ".0") }
	switch {
	case vs.From.Known() && vs.Before.Known():
		return fmt.Sprintf("from %s, before %s", short(vs.From), short(vs.Before))
	case vs.From.Known():
		return "from " + short(vs.From)
	case vs.Before.Known():
		return "before " + short(vs.Before)
	}
	return "all"
}

func needs(set check.Needs) string {
	var names []string
	for i, name := range []string{"config", "cluster", "registry", "git"} {
		if set&(check.Config<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
