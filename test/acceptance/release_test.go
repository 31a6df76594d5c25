package acceptance

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var allTargets = flag.Bool("all-targets", false, "build the test's release exactly as a real one, for every platform")

func TestSignedReleaseInstallsFromARegistry(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the CLI be told to trust a certificate for one run")
	}
	key := newSigningKey(t)
	dist := buildRelease(t, key)
	sums := map[string]string{}
	for line := range strings.Lines(testenv.ReadFile(t, filepath.Join(dist, releasePrefix+"_SHA256SUMS"))) {
		sums[strings.Fields(line)[1]] = strings.Fields(line)[0]
	}
	platforms := []string{runtime.GOOS + "_" + runtime.GOARCH}
	if *allTargets {
		platforms = []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64", "windows_arm64"}
	}
	want := map[string]string{releasePrefix + "_manifest.json": ""}
	for _, platform := range platforms {
		want[releasePrefix+"_"+platform+".zip"] = ""
	}
	expectEqual(t, "files with a checksum", want, sums, cmp.Comparer(func(_, _ string) bool { return true }))

	install := func(t *testing.T, key signingKey) (*testenv.Workspace, testenv.Namespace) {
		certificate := testenv.NewCertificate(t)
		server := certificate.Serve(t, providerRegistry(t, dist, sums[releaseZip], key))
		w, ns := installingWorkspace(t, testenv.DefaultCLI(t))
		w.Env["SSL_CERT_FILE"] = certificate.File
		source := strings.Replace(server.URL, "https://127.0.0.1", "localhost", 1) + "/argoimage/argoimage"
		w.Write(t, "terraform.tf", strings.Replace(testenv.RequiredProviders, "argoimage/argoimage", source, 1))
		return w, ns
	}
	t.Run("with its key", func(t *testing.T) {
		w, ns := install(t, key)
		w.Must(t, "init").Expect(t, "argoimage v"+releaseVersion, "signed, key ID "+key.id())
		expectBasicsToWork(t, w, ns)
	})
	t.Run("not with another key", func(t *testing.T) {
		w, _ := install(t, newSigningKey(t))
		w.Fails(t, "init", "authentication signature from unknown issuer")
	})
}

type signingKey struct{ home, fingerprint, armor string }

func (k signingKey) id() string { return k.fingerprint[len(k.fingerprint)-16:] }

func newSigningKey(t *testing.T) signingKey {
	if _, err := exec.LookPath("gpg"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this needs gpg")
	}
	key := signingKey{home: testenv.TempDir(t)}
	run := func(program string, args ...string) string {
		return testenv.Output(t, exec.Command(program, append([]string{"--homedir", key.home}, args...)...))
	}
	t.Cleanup(func() { run("gpgconf", "--kill", "gpg-agent") })
	run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "Throwaway <test@example.com>", "rsa2048", "sign")
	key.fingerprint = regexp.MustCompile(`[0-9A-F]{40}`).FindString(run("gpg", "--list-keys"))
	key.armor = run("gpg", "--armor", "--export")
	return key
}

// buildRelease runs GoReleaser on the project's configuration, and returns the directory of its files.
func buildRelease(t *testing.T, key signingKey) string {
	root, dist := testenv.Checkout(t), testenv.TempDir(t)
	config := testenv.ParseYAML(t, testenv.ReadFile(t, filepath.Join(root, ".goreleaser.yml")))[0]
	config.SetString("dist", dist)
	config.Ensure("snapshot").SetString("version_template", releaseVersion)
	if build := config.Children("builds")[0]; !*allTargets {
		// Another platform, or other flags, would compile every dependency again.
		build.SetStrings("goos", []string{runtime.GOOS})
		build.SetStrings("goarch", []string{runtime.GOARCH})
		build.SetStrings("env", nil)
		build.SetStrings("flags", nil)
	}
	data, err := json.Marshal(config)
	testenv.Must(t, err)

	cmd := exec.Command(testenv.GoReleaser.Path(t), "release", "--snapshot", "--timeout", "2h",
		"--config", testenv.WriteFile(t, testenv.TempDir(t), "goreleaser.yml", string(data)))
	cmd.Dir, cmd.Env = root, append(os.Environ(), "GNUPGHOME="+key.home, "GPG_FINGERPRINT="+key.fingerprint)
	testenv.Output(t, cmd)
	return dist
}

// providerRegistry speaks the provider registry protocol for one release.
func providerRegistry(t *testing.T, dist, sum string, key signingKey) http.Handler {
	manifest := testenv.ParseYAML(t, testenv.ReadFile(t, filepath.Join(testenv.Checkout(t), "terraform-registry-manifest.json")))[0]
	protocols := manifest.Child("metadata").GetStrings("protocol_versions")
	const provider, files = "/v1/providers/argoimage/argoimage/", "/files/"

	mux := http.NewServeMux()
	mux.Handle(files, http.StripPrefix(files, http.FileServer(http.Dir(dist))))
	for path, reply := range map[string]object.Object{
		"/.well-known/terraform.json": {"providers.v1": "/v1/providers/"},
		provider + "versions": {"versions": []object.Object{{
			"version": releaseVersion, "protocols": protocols, "platforms": []object.Object{{"os": runtime.GOOS, "arch": runtime.GOARCH}},
		}}},
		provider + releaseVersion + "/download/" + runtime.GOOS + "/" + runtime.GOARCH: {
			"protocols": protocols, "os": runtime.GOOS, "arch": runtime.GOARCH,
			"filename": releaseZip, "download_url": files + releaseZip, "shasum": sum,
			"shasums_url": files + releasePrefix + "_SHA256SUMS", "shasums_signature_url": files + releasePrefix + "_SHA256SUMS.sig",
			"signing_keys": object.Object{"gpg_public_keys": []object.Object{{"key_id": key.id(), "ascii_armor": key.armor}}},
		},
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	return mux
}
