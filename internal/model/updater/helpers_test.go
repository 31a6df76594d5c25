package updater

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// decode reads a value by its JSON names from the inside of a YAML flow mapping.
func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	if err := yaml.UnmarshalStrict([]byte("{"+strings.ReplaceAll(text, "\t", " ")+"}"), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// places lists faults as "code image attribute".
func places(faults []*finding.Finding) string {
	var values []string
	for _, f := range faults {
		values = append(values, strings.TrimSpace(fmt.Sprintf("%s %d %s", f.Code, f.At.Image, f.At.Attribute)))
	}
	return strings.Join(values, "; ")
}

func codeOf(err error) string {
	if f := (*finding.Finding)(nil); errors.As(err, &f) {
		return string(f.Code)
	}
	return ""
}
