package acceptance

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// memoryCapKiB bounds the plugin's data segment, on Linux. The Go runtime ends a process that outgrows it.
const memoryCapKiB = 300 << 10

func cappedWorkspace(t *testing.T) *testenv.Workspace {
	w := testenv.NewWorkspace(t)
	capMemory(t, w)
	return w
}

func capMemory(t *testing.T, w *testenv.Workspace) {
	if testenv.Race {
		t.Skip("the race detector reserves more than the cap")
	}
	const plugin = "terraform-provider-argoimage"
	capped := testenv.WriteProgram(t, testenv.TempDir(t), plugin,
		fmt.Sprintf("#!/bin/sh\nulimit -d %d && exec \"$PLUGIN\"\n", memoryCapKiB))
	w.Env["PLUGIN"] = filepath.Join(testenv.ProviderDir(t), plugin)
	w.UseProviders(t, map[string]string{"argoimage/argoimage": filepath.Dir(capped)})
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	w := cappedWorkspace(t)
	aliases := "a0: &a0 [x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	values := func(text string) string { return fmt.Sprintf("helm {\nvalues_object = %q\n}", text) }
	pushBranch := func(text string) string {
		return fmt.Sprintf("image_updater {\nimage {\nname = \"a\"\n}\nwrite_back {\nmethod = \"git\"\npush_branch = %q\n}\n}", text)
	}
	cases := map[string]struct{ source, top, want string }{
		"annotations": {top: fmt.Sprintf("annotations = { big = %q }", strings.Repeat("x", 2<<20)), want: "Annotations too large"},
		"images":      {top: "image_updater {\n" + strings.Repeat("image {\nname = \"a\"\n}\n", 1000) + "}", want: "the limit is 200"},
		"size":        {source: values("a: " + strings.Repeat("x", 3<<20)), want: "limit of 2 MiB"},
		"aliases":     {source: values(aliases), want: "limit of 2 MiB"},
		"json_depth":  {source: values(strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000)), want: "limit of 100 levels"},
		"yaml_depth":  {source: values("a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)), want: "limit of 100 levels"},
		// These are valid, and would exhaust whoever renders them.
		"loop":     {top: pushBranch("{{range 9000000000000000000}}{{end}}")},
		"doubling": {top: pushBranch("{{.SHA256" + strings.Repeat(` | printf "%[1]s%[1]s"`, 40) + "}}")},
	}
	config := ""
	for name, tc := range cases {
		config += labelled(name, "app", tc.source, tc.top)
	}
	w.Config(t, config)
	diagnostics := w.Try(t, "validate").Diagnostics
	for name, tc := range cases {
		i := slices.IndexFunc(diagnostics, func(d testenv.Diagnostic) bool { return d.Address == "argoimage_application."+name })
		if i < 0 && tc.want != "" {
			t.Errorf("%s was not refused", name)
		} else if i >= 0 && (tc.want == "" || !strings.Contains(diagnostics[i].Summary+diagnostics[i].Detail, tc.want)) {
			t.Errorf("%s: want %q, got %s: %.500s", name, tc.want, diagnostics[i].Summary, diagnostics[i].Detail)
		}
	}
}

func TestValuesWithinTheLimitsFitUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	w := cappedWorkspace(t)
	w.Config(t, minimal("app", "helm {\nvalues_object = file(\"values.yaml\")\n}", ""))
	fill := func(unit string) string { return strings.Repeat(unit, 2_000_000/len(unit)) }
	for _, values := range []string{"a: [" + fill("1,") + "1]", "a:\n" + fill("- key: 1\n")} {
		w.Write(t, "values.yaml", values)
		w.Must(t, "validate")
	}
}

func TestAnEndlessRegistryIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	w := cappedWorkspace(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		switch page, _ := strconv.Atoi(r.URL.Query().Get("last")); r.URL.Path {
		case "/v2/many/tags/list":
			reply.Header().Set("Link", fmt.Sprintf("<%s?last=%d>; rel=next", r.URL.Path, page+1))
			tags := make([]string, 10_000)
			for i := range tags {
				tags[i] = fmt.Sprintf("%0128d", page*len(tags)+i)
			}
			_ = json.NewEncoder(reply).Encode(map[string][]string{"tags": tags})
		case "/v2/long/tags/list":
			_, _ = io.Copy(reply, io.LimitReader(rand.Reader, 1<<30))
		}
	}))
	t.Cleanup(server.Close)
	w.Env["SSL_CERT_FILE"] = testenv.WriteFile(t, w.Home, "ca.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.Config(t, fmt.Sprintf("data \"argoimage_image\" \"all\" {\nfor_each = toset([\"many\", \"long\"])\nname = \"%s/${each.key}\"\n}", server.Listener.Addr()))
	w.Fails(t, "plan", "more than 100000 tags", "larger than 16 MiB")
}
