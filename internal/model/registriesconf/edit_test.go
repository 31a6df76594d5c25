package registriesconf

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const anchored = `registries:
# Shared settings.
- &base
  name: one # first
  prefix: one.example.com
  api_url: https://one.example.com
  credentials: &login env:LOGIN
- <<: *base
  name: two
  prefix: two.example.com
-
  name: three
  prefix: three.example.com
  api_url: https://three.example.com
  credentials: *login
  # limit: 5
- {name: four, prefix: four.example.com,
   api_url: "https://four.example.com"}

# The end.
...
`

var added = Entry{Name: "a: #b", Prefix: "new.example.com", APIURL: "https://new.example.com", CAData: certificate}

// files gives every working sample as different editors save it.
func files(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{"anchored": anchored, "no entries": "# None yet.\nregistries:\n"}
	for _, name := range []string{"01-single-private.conf", "02-several-with-comments.conf", "03-script-with-expiry.conf", "04-default-mirror.conf"} {
		texts[name] = sample(t, name)
	}
	saved := map[string]string{}
	for name, text := range texts {
		saved[name] = text
		saved[name+" CRLF"] = strings.ReplaceAll(text, "\n", "\r\n")
		saved[name+" CR"] = strings.ReplaceAll(text, "\n", "\r")
		saved[name+" BOM"] = ByteOrderMark + text
		saved[name+" unterminated"] = strings.TrimSuffix(text, "\n")
	}
	return saved
}

func mustPut(t *testing.T, text string, e Entry) string {
	t.Helper()
	out, err := Put(text, e, updater.Latest)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return out
}

func TestAddingAndRemovingRestoresEveryByte(t *testing.T) {
	for name, text := range files(t) {
		t.Run(name, func(t *testing.T) {
			with := mustPut(t, text, added)
			if want := append(mustParse(t, text), added); !slices.EqualFunc(mustParse(t, with), want, Entry.Same) {
				t.Errorf("the entry was not appended:\n%s", with)
			}
			if strings.Contains(text, "\r") && strings.Count(with, "\n") != strings.Count(with, "\r\n") {
				t.Errorf("line ends are mixed: %q", with)
			}
			if again := mustPut(t, with, added); again != with {
				t.Errorf("a second Put changed it to\n%s", again)
			}
			if got, err := Remove(with, added.ID(), updater.Latest); err != nil || got != text {
				t.Errorf("%v\n%s", err, cmp.Diff(text, got))
			}
		})
	}
}

func TestAddingToAFileWithoutABlockList(t *testing.T) {
	const item = "- name: a\n  prefix: a\n  api_url: https://a\n"
	for text, want := range map[string]string{
		"":                           "registries:\n" + item,
		ByteOrderMark:                ByteOrderMark + "registries:\n" + item,
		"# Empty.\n":                 "# Empty.\nregistries:\n" + item,
		"---\n":                      "---\nregistries:\n" + item,
		"{}\n":                       "\nregistries:\n" + item,
		"# Empty.\nregistries: []\n": "# Empty.\nregistries:\n" + item,
		"registries: null # None\n":  "registries: # None\n" + item,
		`{"registries": [{"name": "b", "api_url": "b"}]}` + "\n": "\"registries\":\n  - {\"name\": \"b\", \"api_url\": \"b\"}\n  - name: a\n    prefix: a\n    api_url: https://a\n",
	} {
		if got := mustPut(t, text, Entry{Name: "a", Prefix: "a", APIURL: "https://a"}); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestChangingKeepsTheRestOfTheEntry(t *testing.T) {
	text := sample(t, "03-script-with-expiry.conf")
	e := mustParse(t, text)[0]
	e.CredentialsExpire, e.Credentials, e.Limit = 6*time.Hour, "", 3
	want := strings.NewReplacer("  credentials: ext:/scripts/login-eu.sh\n", "", "11h #", "6h #",
		"prefix: eu.cloud-registry.example.com\n", "prefix: eu.cloud-registry.example.com\n  limit: 3\n").Replace(text)
	if diff := cmp.Diff(want, mustPut(t, text, e)); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditNeverReachesAnotherEntry(t *testing.T) {
	base := mustParse(t, anchored)[0]
	base.Limit = 9
	if _, err := Put(anchored, base, updater.Latest); !errors.Is(err, errSharedYAML) {
		t.Errorf("changing a merged entry gave %v", err)
	}
	if _, err := Remove(anchored, base.ID(), updater.Latest); !errors.Is(err, errSharedYAML) {
		t.Errorf("removing an anchor gave %v", err)
	}
}

func TestABrokenResultIsRefused(t *testing.T) {
	broken := sample(t, "05-unknown-key.conf")
	if _, err := Put(broken, added, updater.Latest); err == nil || !strings.Contains(err.Error(), "line 10") {
		t.Errorf("adding to a broken file gave %v", err)
	}
	if _, err := Remove(broken, "ghcr.io", updater.Latest); err == nil || !strings.Contains(err.Error(), "line 10") {
		t.Errorf("removing from a broken file gave %v", err)
	}
	if _, err := Remove(broken, "cloud-registry.example.com", updater.Latest); err != nil {
		t.Errorf("removing the broken entry gave %v", err)
	}
	if _, err := Put("", added, v122); err == nil || !strings.Contains(err.Error(), "needs updater 1.3.0") {
		t.Errorf("ca_data on 1.2.2 gave %v", err)
	}
}

func TestRandomEditsTouchOneEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	saved := files(t)
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		text := saved[name]
		want := mustParse(t, text)
		for step := range 12 {
			e := Entry{
				Name: pick("plain", "a: #b", "two\nlines", "no"), Prefix: fmt.Sprint("r", step), APIURL: "https://r",
				Credentials: pick("", "env:A"), Limit: random.IntN(2), CAData: pick("", certificate),
			}
			var err error
			switch i := random.IntN(len(want) + 1); {
			case i == len(want):
				text, want = mustPut(t, text, e), append(want, e)
			case want[i].Name == "one":
			case random.IntN(3) == 0:
				text, err = Remove(text, want[i].ID(), updater.Latest)
				want = slices.Delete(want, i, i+1)
			default:
				e.Prefix = want[i].Prefix
				text, want[i] = mustPut(t, text, e), e
			}
			if err != nil || !slices.EqualFunc(mustParse(t, text), want, Entry.Same) {
				t.Fatalf("%s, step %d: %v\n%s", name, step, err, text)
			}
		}
		for line := range strings.Lines(strings.ReplaceAll(saved[name], "\r", "\n")) {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") && !strings.Contains(text, line) && line != "# limit: 5" {
				t.Errorf("%s lost %q:\n%s", name, line, text)
			}
		}
	}
}
