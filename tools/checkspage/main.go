// Command checkspage writes the guide that lists every check, from the catalogue.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

//go:generate go run . ../../templates/guides/checks.md

//go:embed page.md.tmpl
var page string

func main() {
	functions := template.FuncMap{
		"example": example, "severity": severity, "versions": versions, "needs": needs, "handling": handling,
	}
	var guide bytes.Buffer
	err := template.Must(template.New("page").Funcs(functions).Parse(page)).Execute(&guide, check.Catalogue)
	if err == nil {
		err = os.WriteFile(os.Args[1], guide.Bytes(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// example removes the tabs that indent an example within Go source.
func example(source string) string { return strings.TrimSpace(strings.ReplaceAll(source, "\t", "")) }

func severity(entry check.Entry) string {
	if entry.Exception == "" {
		return string(entry.Severity)
	}
	other := check.Warning
	if entry.Severity == check.Warning {
		other = check.Error
	}
	return fmt.Sprintf("%s, or %s if %s", entry.Severity, other, entry.Exception)
}

func handling(h check.Handling) string {
	switch h {
	case check.Refused:
		return " Refused by `validate`."
	case check.Impossible:
		return " Cannot happen in the provider's own blocks."
	}
	return ""
}

// versions returns a sentence with a leading space, or "" for a problem of every version.
func versions(vs check.Versions) string {
	short := func(v updater.Version) string { return strings.TrimSuffix(v.String(), ".0") }
	switch {
	case vs.From.Known() && vs.Before.Known():
		return fmt.Sprintf(" Updater: from %s, before %s.", short(vs.From), short(vs.Before))
	case vs.From.Known():
		return " Updater: " + short(vs.From) + " and later."
	case vs.Before.Known():
		return " Updater: before " + short(vs.Before) + "."
	}
	return ""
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
