package git

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A servedRepository is served by plain git, through a proxy that measures the fetches.
type servedRepository struct {
	*testenv.Repository
	remote         Remote
	fetches, bytes atomic.Int64
	// refuse returns the status with which the proxy refuses a request for objects, or 0.
	refuse func(request string) int
}

func serve(t *testing.T, files testenv.Files, config ...string) *servedRepository {
	repo := &servedRepository{Repository: testenv.NewRepository(t, files), refuse: func(string) int { return 0 }}
	for _, setting := range config {
		name, value, _ := strings.Cut(setting, "=")
		repo.Git(t, "config", name, value)
	}
	certificate := testenv.NewCertificate(t)
	address, name, _ := strings.Cut(strings.TrimPrefix(repo.ServeWith(t, certificate, "bot", "secret"), "https://"), "/")
	proxy := testenv.StartProxy(t, address, certificate)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost {
			repo.fetches.Add(1)
			body, _ := io.ReadAll(r.Body)
			if status := repo.refuse(string(body)); status != 0 {
				w.WriteHeader(status)
				return
			}
			r.Body, w = io.NopCloser(bytes.NewReader(body)), countingWriter{w, &repo.bytes}
		}
		server.ServeHTTP(w, r)
	})
	repo.remote = Remote{
		URL: "https://" + proxy.Address + "/" + name, Certificates: certificate.PEM,
		Login: credentials.GitLogin{Username: "bot", Password: "secret"},
	}
	return repo
}

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.bytes.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// addBranch makes a branch from main with one more commit.
func addBranch(t *testing.T, repo *testenv.Repository, name string, files testenv.Files) {
	repo.Git(t, "switch", "--create", name, "main")
	repo.Commit(t, files)
}

func fetchBranch(t *testing.T, client *Client, remote Remote, name string) (gitfiles.Tree, error) {
	repository, err := client.List(t.Context(), remote)
	if err != nil {
		return nil, err
	}
	commit, err := repository.Fetch(t.Context(), repository.Find(name))
	if err != nil {
		return nil, err
	}
	return commit.Tree, nil
}

func expectFile(t *testing.T, client *Client, remote Remote, branch, name, want string) {
	t.Helper()
	tree, err := fetchBranch(t, client, remote, branch)
	got, readErr := tree.Read(name)
	if err != nil || readErr != nil || got != want {
		t.Errorf("%s of %s: got %.40q, %v, %v, want %.40q", name, branch, got, err, readErr, want)
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestBranchesCostOnlyTheirDifferences(t *testing.T) {
	const branches, repositoryBytes = 8, 100 * 10_000
	files := testenv.Files{}
	for i := range 100 {
		files[fmt.Sprintf("apps/%d/values.yaml", i)] = noise(10_000)
	}
	values := func(i int) string { return files["apps/0/values.yaml"] + fmt.Sprint("tag: ", i) }
	repo := serve(t, files, "uploadpack.allowFilter=true")
	for i := range branches {
		addBranch(t, repo.Repository, fmt.Sprint("b", i), testenv.Files{"apps/0/values.yaml": values(i)})
	}
	var client Client
	var readers sync.WaitGroup
	for i := range branches {
		readers.Go(func() {
			expectFile(t, &client, repo.remote, fmt.Sprint("b", i), "apps/0/values.yaml", values(i))
			expectFile(t, &client, repo.remote, fmt.Sprint("b", i), "apps/1/values.yaml", files["apps/1/values.yaml"])
		})
	}
	readers.Wait()
	downloaded, held := repo.bytes.Load(), client.objects.bytes
	if repo.fetches.Load() != branches || downloaded > repositoryBytes*3/2 || held > repositoryBytes*3/2 {
		t.Errorf("%d fetches downloaded %d bytes, of which %d are held", repo.fetches.Load(), downloaded, held)
	}
}

func TestAForgeSendsDifferencesOverHTTPSAndSSH(t *testing.T) {
	gitea := testenv.SharedGitea(t)
	repo := gitea.NewRepository(t, testenv.Files{"values.yaml": "tag: 1", "other.yaml": "same"})
	addBranch(t, repo.Clone, "next", testenv.Files{"values.yaml": "tag: 2"})
	repo.Push(t, "next")
	for _, remote := range []Remote{overHTTPS(gitea, repo.URL, testenv.GiteaPassword), overSSH(gitea, repo.SSHURL, gitea.UserKey(t))} {
		var client Client
		expectFile(t, &client, remote, "next", "values.yaml", "tag: 2")
		repository, err := client.List(t.Context(), remote)
		testenv.Must(t, err)
		history, _ := client.histories.Get(remote.URL)
		req := repository.shallowRequest(plumbing.NewHash(repository.Hashes[mainBranch]), history.latest(), true)
		commit, err := repository.download(t.Context(), req)
		testenv.Must(t, err)
		if len(req.Haves) != 1 || commit.Tree.Lookup("values.yaml").Text != "tag: 1" || commit.Tree.Lookup("other.yaml").Text != "same" {
			t.Errorf("%s: with the haves %v, got %v", remote.URL, req.Haves, commit.Tree.Under(""))
		}
	}
}

func TestOnlyFilesThatACheckCanNeedAreHeld(t *testing.T) {
	archive, program := noise(1000), noise(500_000)
	repo := serve(t, testenv.Files{"chart/Chart.yaml": "name: a", "chart/charts/db.tgz": archive, "src/static/app.js": program})
	addBranch(t, repo.Repository, "kustomized", testenv.Files{"src/kustomization.yaml": ""})
	var client Client
	expectFile(t, &client, repo.remote, "main", "chart/charts/db.tgz", archive)
	tree, err := fetchBranch(t, &client, repo.remote, "main")
	testenv.Must(t, err)
	if _, err := tree.Read("src/static/app.js"); err == nil || errors.Is(err, fs.ErrNotExist) || client.objects.bytes > 10_000 {
		t.Errorf("got %v, and %d bytes are held", err, client.objects.bytes)
	}
	expectFile(t, &client, repo.remote, "kustomized", "src/static/app.js", program)
}

func TestARunStopsReadingWhenItsBudgetIsUsedUp(t *testing.T) {
	repo := serve(t, testenv.Files{"values.yaml": noise(60_000)})
	addBranch(t, repo.Repository, "small", testenv.Files{"new.yaml": "a"})
	addBranch(t, repo.Repository, "large", testenv.Files{"new.yaml": noise(60_000)})
	var client Client
	client.objects.bytes = maxRunBytes - 100_000
	expectFile(t, &client, repo.remote, "main", "README", "")
	if _, err := fetchBranch(t, &client, repo.remote, "large"); !errors.Is(err, ErrRunLimit) || !errors.Is(err, ErrLimit) {
		t.Errorf("got %v, want ErrRunLimit", err)
	}
	expectFile(t, &client, repo.remote, "small", "new.yaml", "a")
}

func TestFilesAreReadFromAServerThatRefusesPartOfARequest(t *testing.T) {
	refusing := func(word string, status int) func(string) int {
		return func(request string) int {
			if strings.Contains(request, word) {
				return status
			}
			return 0
		}
	}
	for name, tc := range map[string]struct {
		allowLimit string
		refuse     func(string) int
		fetches    int64
	}{
		"it refuses nothing":          {"true", refusing("nothing", 0), 2},
		"it has no filter by size":    {"false", refusing("nothing", 0), 3},
		"it answers a filter in HTTP": {"true", refusing("blob:limit", http.StatusBadRequest), 3},
		"it takes no unit":            {"true", refusing("blob:limit=1m", http.StatusBadRequest), 2},
		"it sends no differences":     {"true", refusing("have ", http.StatusBadRequest), 3},
	} {
		t.Run(name, func(t *testing.T) {
			repo := serve(t, testenv.Files{"values.yaml": "tag: 1"},
				"uploadpack.allowFilter=true", "uploadpackfilter.blob:limit.allow="+tc.allowLimit)
			addBranch(t, repo.Repository, "next", testenv.Files{"values.yaml": "tag: 2"})
			repo.refuse = tc.refuse
			var client Client
			expectFile(t, &client, repo.remote, "main", "values.yaml", "tag: 1")
			expectFile(t, &client, repo.remote, "next", "values.yaml", "tag: 2")
			if got := repo.fetches.Load(); got != tc.fetches {
				t.Errorf("made %d fetches, want %d", got, tc.fetches)
			}
		})
	}
}

func TestALargeFileIsNeverHeld(t *testing.T) {
	// Zeros make a small download that is large unpacked, which is the harder case.
	repo := serve(t, testenv.Files{"values.yaml": "tag: 1\n", "large": string(make([]byte, 70<<20))})
	for _, allowFilter := range []string{"true", "false"} {
		repo.Git(t, "config", "uploadpack.allowFilter", allowFilter)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		tree, err := fetchBranch(t, &Client{}, repo.remote, "main")
		testenv.Must(t, err)
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		if allocated > 20 || tree.Lookup("large").Unreadable == "" || tree.Lookup("values.yaml").Text != "tag: 1\n" {
			t.Errorf("with allowFilter = %s: allocated %d MiB, and got %v", allowFilter, allocated, tree.Under(""))
		}
	}
}

func TestLargeDownloadsTakeTurns(t *testing.T) {
	small := serve(t, testenv.Files{"values.yaml": "tag: 1"})
	large := serve(t, testenv.Files{"values.yaml": "tag: 2", "picture.png": noise(2 * largeDownload)})
	var client Client
	testenv.Must(t, largeDownloadSlots.Acquire(t.Context(), maxLargeDownloads))
	expectFile(t, &client, small.remote, "main", "values.yaml", "tag: 1")

	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		expectFile(t, &client, large.remote, "main", "values.yaml", "tag: 2")
		done.Store(true)
	})
	// A semaphore refuses even nothing while someone waits for it.
	testenv.Eventually(t, "the download to wait or to end", func() bool { return done.Load() || !largeDownloadSlots.TryAcquire(0) })
	if done.Load() {
		t.Error("the large download did not wait for its turn")
	}
	largeDownloadSlots.Release(maxLargeDownloads)
	reader.Wait()
	if !largeDownloadSlots.TryAcquire(maxLargeDownloads) {
		t.Fatal("the download has kept its slot")
	}
	largeDownloadSlots.Release(maxLargeDownloads)
}

func TestACommitThatIsHugeUnpackedIsRefused(t *testing.T) {
	files := testenv.Files{}
	for i := range 70 {
		files[fmt.Sprint(i)] = fmt.Sprint(i) + string(make([]byte, 1_000_000))
	}
	if _, err := fetchBranch(t, &Client{}, serve(t, files).remote, "main"); !errors.Is(err, ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}
