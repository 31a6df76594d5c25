package object

import (
	"strings"
	"testing"
)

func FuzzParseID(f *testing.F) {
	for _, id := range []string{"api", "apps/api", "api:apps", "api:", " apps / api\n", "a/b/c", "a:b:c", "/", "../api", "API"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		ref, err := ParseID(id, "argocd")
		if err != nil {
			return
		}
		if !strings.Contains(id, ref.Name) || ref.Namespace != "argocd" && !strings.Contains(id, ref.Namespace) {
			t.Errorf("ParseID(%q) = %v, which it does not say", id, ref)
		}
		if again, err := ParseID(ref.String(), "other"); again != ref || err != nil {
			t.Errorf("ParseID(%q) = %v, whose id is read as %v, %v", id, ref, again, err)
		}
	})
}
