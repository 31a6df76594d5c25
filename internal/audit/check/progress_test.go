package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// A rollout describes a Kustomize Application by its tags. By default it is Synced and Healthy, and 1.1.0 is eligible.
type rollout struct {
	// tags are the registry's, separated by spaces, or none if it was not read. digest is that of the tag that wins.
	tags, digest string
	// written is in the spec. If git is set, written is committed instead, and git is the commit that Argo CD has synced:
	// "head" or an older one. It is none if git was not read.
	written, git string
	// running are the tags of the Pods, separated by spaces.
	running      string
	sync, health string
	// list, keys and status are as in a scene.
	list, keys, status string
	window             bool
}

const (
	cronJob       = "resources: [{kind: CronJob}]"
	failedHook    = "resources: [{kind: Job}, {kind: Deployment}], operationState: {phase: Failed}"
	pinnedTo100   = `app.update-strategy: alphabetical, app.allow-tags: 'regexp:^1\.0\.0$'`
	followsDigest = "app.update-strategy: digest"
)

var (
	oldDigest = "sha256:" + strings.Repeat("a", 64)
	newDigest = "sha256:" + strings.Repeat("b", 64)
)

// deployedAt is the part of a status that says when the last sync ended, some minutes before noon.
func deployedAt(minutes int) string {
	return fmt.Sprintf("history: [{id: 1, deployedAt: %q}]", noon.Add(-time.Duration(minutes)*time.Minute).Format(time.RFC3339))
}

func (r rollout) scene() scene {
	var images []string
	for _, tag := range strings.Fields(r.running) {
		images = append(images, fmt.Sprintf("%q", image+":"+tag))
	}
	s := scene{list: r.list, keys: r.keys, source: kustomize, spec: "syncPolicy: {automated: {}}", edit: r.addFacts}
	if r.sync != none {
		s.status = fmt.Sprintf("sync: {status: %s, revision: %q}, health: {status: %s}, summary: {images: [%s]}, %s",
			cmp.Or(r.sync, "Synced"), r.git, cmp.Or(r.health, "Healthy"), strings.Join(images, ", "), r.status)
	}
	if r.git != "" {
		s.keys = strings.TrimSuffix(inGit+", "+r.keys, ", ")
	} else if r.written != "" {
		s.source = fmt.Sprintf("kustomize: {images: [%q]}", image+":"+r.written)
	}
	return s
}

func (r rollout) addFacts(f *Facts) {
	f.Now = noon
	if r.window {
		f.App.Admission.ClosedWindow = "the deny window is active"
	}
	if r.git != "" && r.git != none {
		f.Git = &GitState{Commit: "head", commits: []*gitfiles.Commit{nil}}
		f.Images[0].Committed = r.written
	}
	for i := range f.Images {
		if r.tags == none {
			continue
		}
		tags := updater.Listing{Tags: strings.Fields(cmp.Or(r.tags, "1.0.0 1.1.0")), SortMode: "latest-last"}
		listing := &Listing{Listing: tags, Selection: f.Images[i].Selector(f.Version).Select(tags, "")}
		listing.Eligible = strings.TrimSuffix(listing.Tag()+"@"+r.digest, "@")
		if f.Images[i].isPinnedToDigest() {
			listing.Eligible = f.Images[i].Pinned()
		}
		f.Images[i].Listing = listing
	}
}

func (r rollout) facts(t *testing.T) *Facts {
	t.Helper()
	return r.scene().facts(t)[0]
}

// pinnedDigest is pinned to the old digest of the tag main, and runs the given one.
func pinnedDigest(running string) rollout {
	return rollout{
		list: "app=" + image, keys: "app.update-strategy: alphabetical, app.allow-tags: 'regexp:^main@" + oldDigest + "$'",
		tags: "main", written: "main@" + oldDigest, running: "main@" + running,
	}
}

func TestStages(t *testing.T) {
	const twoAliases = "app=" + image + ",other=" + image
	const colours = "update-strategy: alphabetical, app.allow-tags: 'regexp:^red', other.allow-tags: 'regexp:^blue'"
	digests := func(written, running string) rollout {
		return rollout{
			list: "app=" + image + ":main", keys: followsDigest, tags: "main", digest: newDigest,
			written: "main@" + written, running: "main@" + running,
		}
	}
	for name, tc := range map[string]struct {
		rollout
		want   Stage
		stable string
		// unseen is set if the tag is not live, and may not be behind either.
		unseen bool
	}{
		"the manifests have the tag":        {rollout: rollout{running: "1.1.0"}, want: Live, stable: "1.1.0"},
		"nothing is written":                {rollout: rollout{running: "1.0.0"}, want: NotWritten, stable: "1.0.0"},
		"written, and out of sync":          {rollout: rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync"}, want: NotSynced},
		"written, and ignored":              {rollout: rollout{written: "1.1.0", running: "1.0.0"}, want: NotSynced, stable: "1.0.0"},
		"the new Pods start":                {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Progressing"}, want: RollingOut},
		"the old Pods have gone first":      {rollout: rollout{written: "1.1.0", health: "Progressing"}, want: RollingOut},
		"the old Pods are ending":           {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: deployedAt(1)}, want: Unknown},
		"an old Pod stays for an hour":      {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: deployedAt(60)}, want: Unknown},
		"a hook is running":                 {rollout: rollout{running: "1.1.0", status: "operationState: {phase: Running}"}, want: RollingOut},
		"a canary is paused":                {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Suspended"}, want: RollingOut},
		"the new Pods crash":                {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Degraded"}, want: Failing},
		"something else has drifted":        {rollout: rollout{written: "1.1.0", running: "1.1.0", sync: "OutOfSync"}, want: Live},
		"a resource is missing":             {rollout: rollout{running: "1.1.0", sync: "OutOfSync", health: "Missing"}, want: NotSynced},
		"another tag is about to be synced": {rollout: rollout{written: "1.0.0", running: "1.1.0", sync: "OutOfSync"}, want: NotWritten},
		"the chart adds a prefix":           {rollout: rollout{written: "1.1.0", running: "v1.1.0"}, want: Live, stable: "v1.1.0"},
		"a variant runs":                    {rollout: rollout{running: "1.1.0-debug"}, want: NotWritten, stable: "1.1.0-debug"},

		"Argo CD has not looked":    {rollout: rollout{written: "1.1.0", sync: none}, want: Unknown},
		"Argo CD cannot compare":    {rollout: rollout{running: "1.1.0", sync: "Unknown"}, want: Unknown},
		"the registry was not read": {rollout: rollout{tags: none, running: "1.1.0"}, want: Unknown, stable: "1.1.0", unseen: true},
		"no tag is eligible":        {rollout: rollout{tags: "2.0.0", running: "1.1.0"}, want: Unknown, stable: "1.1.0", unseen: true},

		"a rollback is not synced yet": {
			rollout: rollout{keys: pinnedTo100, written: "1.0.0", running: "1.0.0 1.1.0", sync: "OutOfSync", health: "Degraded"}, want: NotSynced,
		},
		"only a hook that failed has it": {
			rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", sync: "OutOfSync", status: failedHook}, want: Failing,
		},
		"a hook of the first sync failed": {
			rollout: rollout{written: "1.1.0", running: "1.1.0", sync: "OutOfSync", status: failedHook}, want: Failing,
		},
		"one of two workloads was synced": {
			rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", sync: "OutOfSync", status: deployedAt(60)}, want: NotSynced,
		},
		"a CronJob between runs":        {rollout: rollout{written: "1.1.0", status: cronJob}, want: Live},
		"a CronJob with an old Pod":     {rollout: rollout{written: "1.1.0", running: "1.0.0", status: cronJob}, want: Live, stable: "1.0.0"},
		"a CronJob with both":           {rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: cronJob}, want: Live, stable: "1.1.0"},
		"a CronJob that is out of sync": {rollout: rollout{written: "1.1.0", sync: "OutOfSync", status: cronJob}, want: NotSynced},
		"no sync came of a CronJob's tag": {
			rollout: rollout{written: "1.1.0", status: cronJob + ", operationState: {syncResult: {source: {path: api}}}"}, want: Unknown, unseen: true,
		},
		"a Deployment beside a CronJob": {
			rollout: rollout{keys: "app.force-update: 'true'", written: "1.1.0", running: "1.0.0", status: "resources: [{kind: CronJob}, {kind: Deployment}]"},
			want:    Unknown, stable: "1.0.0",
		},
		"two tags beside a CronJob": {
			rollout: rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: "resources: [{kind: CronJob}, {kind: Deployment}]"}, want: Unknown,
		},
		"a forced image that no workload has": {rollout: rollout{keys: "app.force-update: 'true'", written: "1.1.0"}, want: Unknown, unseen: true},
		"the health is older than the sync": {
			rollout: rollout{running: "1.1.0", status: "reconciledAt: '2026-01-01T00:00:00Z', operationState: {finishedAt: '2026-01-01T00:00:01Z'}"},
			want:    RollingOut,
		},
		"no Pod has the image": {rollout: rollout{written: "1.1.0"}, want: NotSynced},

		"the old digest is written": {rollout: digests(oldDigest, oldDigest), want: NotWritten, stable: "main@" + oldDigest},
		"the old digest runs":       {rollout: digests(newDigest, oldDigest), want: NotSynced, stable: "main@" + oldDigest},
		"the new digest runs":       {rollout: digests(newDigest, newDigest), want: Live, stable: "main@" + newDigest},
		"a pinned digest runs":      {rollout: pinnedDigest(oldDigest), want: Live, stable: "main@" + oldDigest},
		"another digest runs":       {rollout: pinnedDigest(newDigest), want: NotSynced, stable: "main@" + newDigest},
		"two aliases share a repository": {
			rollout: rollout{list: twoAliases, keys: colours, tags: "red-1 blue-1", running: "blue-1 red-1"}, want: Live, stable: "red-1",
		},

		"nothing is committed":            {rollout: rollout{git: "head", written: "1.0.0", running: "1.0.0"}, want: NotWritten, stable: "1.0.0"},
		"the commit is not synced":        {rollout: rollout{git: "older", written: "1.1.0", running: "1.0.0"}, want: NotSynced, stable: "1.0.0"},
		"the commit runs":                 {rollout: rollout{git: "head", written: "1.1.0", running: "1.1.0"}, want: Live, stable: "1.1.0"},
		"others have committed since":     {rollout: rollout{git: "older", written: "1.1.0", running: "1.1.0"}, want: Live, stable: "1.1.0"},
		"git was not read":                {rollout: rollout{git: none, running: "1.0.0"}, want: Unknown, stable: "1.0.0"},
		"git was not read, but it runs":   {rollout: rollout{git: none, running: "1.1.0"}, want: Live, stable: "1.1.0"},
		"git was not read, for a CronJob": {rollout: rollout{git: none, status: cronJob}, want: Unknown, unseen: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := tc.facts(t)
			got := f.Status(&f.Images[0])
			if got.Stage != tc.want || got.StableTag != tc.stable || got.Behind != (tc.want != Live && !tc.unseen) {
				t.Errorf("got %+v, want the stage %s and the stable tag %q", got, tc.want, tc.stable)
			}
			if !slices.Equal(got.RunningTags, strings.Fields(tc.running)) {
				t.Errorf("the running tags are %q", got.RunningTags)
			}
		})
	}
}

func TestTheRenderTellsACronJobFromADeploymentWithNoPod(t *testing.T) {
	for kind, want := range map[string]Stage{"CronJob": Live, "Deployment": Unknown, "": Unknown} {
		f := rollout{written: "1.1.0", status: "resources: [{kind: CronJob}, {kind: Deployment}]"}.facts(t)
		if kind != "" {
			f.Trial = &Trial{verdicts: []verdict{{containers: []rendering.Container{{Kind: kind}}}}}
		}
		if got := f.Status(&f.Images[0]); got.Stage != want {
			t.Errorf("with the image in %q, got %+v", kind, got.Progress)
		}
	}
}

func TestATagThatIsHeldBackDoesNotHideACrash(t *testing.T) {
	running := []string{image + ":1.0.0"}
	for name, hold := range map[string]func(*Facts){
		"a pause":  func(f *Facts) { f.Images[0].Paused = true },
		"a review": func(f *Facts) { f.App.proposals["app"] = proposedTag{"review", "1.1.0"} },
		"a window": func(f *Facts) {
			f.App.Admission.ClosedWindow, f.App.Status.Sync.Status, f.Images[0].Written = "it denies", "OutOfSync", "1.1.0"
		},
	} {
		for _, failure := range []string{"", "CrashLoopBackOff"} {
			f := rollout{running: "1.0.0"}.facts(t)
			hold(f)
			f.App.Audited, f.App.Workloads = true, workload.Inventory{Source: workload.Kubernetes, Workloads: []workload.Workload{{
				ID: workload.ID{Kind: workload.Deployment, Name: "api"}, Template: running, State: workload.Settled,
				Pods: []workload.Pod{{Images: running, Ready: failure == "", Failure: failure}},
			}}}
			if got := rolloutFailing(f, &f.Images[0]); (got != nil) != (failure != "") || !f.Status(&f.Images[0]).Held {
				t.Errorf("under %s, with the failure %q, got %+v", name, failure, got)
			}
		}
	}
}

func TestStableSinceIsTheLaterOfTheSyncAndTheChangeOfHealth(t *testing.T) {
	for _, healthy := range []time.Duration{5 * time.Minute, 20 * time.Minute} {
		f := rollout{running: "1.1.0", status: deployedAt(10)}.facts(t)
		f.App.Status.Health.LastTransitionTime = noon.Add(-healthy)
		want := noon.Add(-min(healthy, 10*time.Minute))
		if got := f.Status(&f.Images[0]).StableSince; !got.Equal(want) {
			t.Errorf("Healthy for %s: got %s, want %s", healthy, got, want)
		}
	}
}
