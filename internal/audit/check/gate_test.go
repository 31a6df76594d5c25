package check

import (
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func outcome(v Verdict) string {
	switch {
	case v.Reached:
		return "reached"
	case v.Terminal:
		return "terminal"
	}
	return "waits"
}

func TestGate(t *testing.T) {
	old := rollout{running: "1.0.0"}
	fixPushed := crashing
	fixPushed.tags = "1.0.0 1.1.0 1.1.1"
	oldBuild := rollout{list: "app=" + image + ":main", keys: followsDigest, tags: "main", digest: newDigest, running: "main@" + oldDigest}
	unreadBuild := oldBuild
	unreadBuild.tags = none
	stopped := []finding.Finding{{Code: finding.UpdaterNotRunning, Severity: finding.Error}}

	for name, tc := range map[string]struct {
		goal Goal
		rollout
		others     []finding.Finding
		want, says string
	}{
		"the tag runs":                      {Goal{Tag: "1.1.0"}, rollout{running: "1.1.0"}, nil, "reached", "is live"},
		"a named tag needs no registry":     {Goal{Tag: "1.1.0"}, rollout{tags: none, running: "1.1.0"}, nil, "reached", "is live"},
		"the updater has yet to see it":     {Goal{Tag: "1.1.0"}, old, nil, "waits", "is not-written"},
		"the push has yet to end":           {Goal{Tag: "1.2.0"}, old, nil, "waits", "is not-written"},
		"it is outside the constraint":      {Goal{Tag: "2.0.0"}, old, nil, "terminal", "outside the constraint 1.x"},
		"a later tag wins":                  {Goal{Tag: "1.1.0"}, rollout{tags: "1.1.0 1.2.0", running: "1.0.0"}, nil, "terminal", "1.2.0 wins"},
		"the image is pinned":               {Goal{Tag: "1.1.0"}, rollout{keys: pinnedTo100, running: "1.0.0"}, nil, "terminal", "pinned to 1.0.0"},
		"the updater is stopped":            {Goal{Tag: "1.1.0"}, old, stopped, "terminal", "is not-written"},
		"it stopped after its write":        {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync"}, stopped, "waits", "not-synced"},
		"the updater is restarting":         {Goal{Tag: "1.1.0"}, old, []finding.Finding{{Code: finding.UpdaterNotRunning, Severity: finding.Error, MayResolveInApply: true}}, "waits", ""},
		"another image's login is refused":  {Goal{Tag: "1.1.0"}, old, []finding.Finding{{Code: finding.RegistryUnreachable, Severity: finding.Error, Image: "db"}}, "waits", ""},
		"the tag crashes":                   {Goal{Tag: "1.1.0"}, crashing, nil, "terminal", "is failing"},
		"the tag replaces one that crashes": {Goal{Tag: "1.1.1"}, fixPushed, nil, "waits", "is not-written"},
		"the manifests ignore it":           {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.0.0"}, nil, "terminal", "no Pod has it"},

		"the sync has failed": {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.1.0", status: "operationState: {phase: Failed, message: denied}"}, nil, "terminal", "has failed: denied."},
		"a digest makes a label invalid": {Goal{Tag: "main"}, rollout{list: oldBuild.list, keys: followsDigest, tags: "main", digest: newDigest,
			written: "main@" + newDigest, running: "main@" + oldDigest, sync: "OutOfSync",
			status: "operationState: {phase: Failed, message: Invalid value}"}, nil, "terminal", "has failed: Invalid value."},
		"the sync is retried": {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.1.0", status: "operationState: {phase: Running, retryCount: 1}"}, nil, "waits", "retrying"},
		"Degraded before the sync": {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.1.0", health: "Degraded, lastTransitionTime: '2026-01-01T00:00:00Z'",
			status: "resources: [{kind: CronJob, name: backup}], operationState: {startedAt: '2026-01-02T00:00:00Z'}"}, nil, "waits", "CronJob/backup may be"},
		"a canary is aborted":            {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", running: "1.0.0", health: "Degraded", status: "resources: [{kind: Rollout}]"}, nil, "terminal", "aborted"},
		"a digest that nothing confirms": {Goal{Tag: "1.1.0@" + newDigest}, rollout{running: "1.1.0"}, nil, "waits", "has not confirmed"},
		"a digest that the Pods name":    {Goal{Tag: "1.1.0@" + newDigest}, rollout{written: "1.1.0", running: "1.1.0@" + newDigest}, nil, "reached", "is live"},

		"the previous build of a moving tag": {Goal{Tag: "main"}, oldBuild, nil, "waits", "main@" + newDigest},
		"a moving tag with no digest":        {Goal{Tag: "main"}, unreadBuild, nil, "terminal", "unknown"},
		"a pinned digest does not run":       {Goal{Tag: "main@" + oldDigest}, pinnedDigest(newDigest), nil, "terminal", "not-synced"},
		"a digest needs no registry":         {Goal{Tag: oldDigest}, unreadBuild, nil, "reached", "is live"},

		"any stable tag":               {Goal{}, old, nil, "reached", "1.0.0 has been stable"},
		"no tag while one rolls out":   {Goal{}, rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Progressing"}, nil, "waits", "rolling-out"},
		"no tag while one crashes":     {Goal{}, crashing, nil, "terminal", "is failing"},
		"no tag of a CronJob":          {Goal{}, rollout{written: "1.1.0", status: cronJob}, nil, "terminal", "set tag"},
		"a named tag of a CronJob":     {Goal{Tag: "1.1.0"}, rollout{written: "1.1.0", status: cronJob}, nil, "reached", "is live"},
		"time before the wait counts":  {Goal{StableFor: 10 * time.Minute}, rollout{running: "1.1.0", status: deployedAt(11)}, nil, "reached", ""},
		"the soak has yet to end":      {Goal{StableFor: 10 * time.Minute}, rollout{running: "1.1.0", status: deployedAt(9)}, nil, "waits", "12:01:00"},
		"no recorded time is no soak":  {Goal{Tag: "1.1.0", StableFor: time.Minute}, rollout{running: "1.1.0"}, nil, "waits", "12:01:00"},
		"an alias that does not exist": {Goal{Alias: "ap"}, old, nil, "terminal", "It tracks app"},
		"no alias among two":           {Goal{}, rollout{list: "a=" + image + ",b=ghcr.io/acme/web"}, nil, "terminal", "Set alias"},
	} {
		t.Run(name, func(t *testing.T) {
			f := tc.facts(t)
			gate := Gate{Goal: tc.goal}
			got := gate.Evaluate([]*Facts{f}, append(f.Check(), tc.others...))
			if outcome(got) != tc.want || !strings.Contains(got.Status, tc.says) {
				t.Errorf("it %s, saying %q; want %s and %q", outcome(got), got.Status, tc.want, tc.says)
			}
		})
	}
}

func TestAGateWaitsForTheHydrator(t *testing.T) {
	f := scene{
		spec: "sourceHydrator: {drySource: {repoURL: '" + repo + "', path: api, kustomize: {images: ['" + image + ":1.1.0']}}}",
		status: "sync: {status: Synced, comparedTo: {source: {path: hydrated}}}, health: {status: Healthy}, " +
			"summary: {images: ['" + image + ":1.0.0']}, sourceHydrator: {currentOperation: {phase: Hydrating}}",
		version: "1.3.0",
	}.facts(t)[0]
	gate := Gate{Goal: Goal{Tag: "1.1.0"}}
	if got := gate.Evaluate([]*Facts{f}, f.Check()); outcome(got) != "waits" || !strings.Contains(got.Status, "hydrator") {
		t.Errorf("it %s, saying %q", outcome(got), got.Status)
	}
}

func TestAPinIsNotBlamedForTheReleaseThatItUndoes(t *testing.T) {
	failed := strings.Replace(applying("1.1.0", "1.1.0"), "Succeeded", "Failed", 1)
	for name, r := range map[string]rollout{
		"git was not read":          {git: none},
		"the commit is yet to come": {git: "head", written: "1.1.0"},
		"Argo CD has yet to see it": {git: "older", written: "1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			r.list, r.keys, r.running, r.status = "app="+image, pinnedTo100, "1.0.0 1.1.0", failed
			f := r.facts(t)
			gate := Gate{Goal: Goal{Tag: "1.0.0"}}
			faults := []finding.Finding{{Code: finding.SyncFailed, Severity: finding.Error}}
			ignores := func(finding.Code) bool { return false }
			for _, got := range []Verdict{gate.Evaluate([]*Facts{f}, faults), Deployed(f.App, []*Facts{f}, ignores)} {
				if outcome(got) != "waits" {
					t.Errorf("it %s, saying %q", outcome(got), got.Status)
				}
			}
		})
	}
}

func TestWhatWaitAsksOfAnImage(t *testing.T) {
	const forced = "app.force-update: 'true'"
	const workloads = "resources: [{kind: Deployment, name: api, status: Synced, images: ['" + image + ":1.1.0']}, " +
		"{kind: CronJob, name: nightly, status: Synced, images: ['" + image + ":1.1.0']}]"
	besideCronJob := workloads + ", operationState: {syncResult: {" + workloads + "}}"
	for name, tc := range map[string]struct {
		rollout
		want string
	}{
		"a pin runs":                          {rollout{keys: pinnedTo100, git: none, running: "1.0.0"}, "reached"},
		"a pin has yet to be committed":       {rollout{keys: pinnedTo100, git: none, running: "1.1.0"}, "waits"},
		"the same, and a CronJob has the tag": {rollout{keys: pinnedTo100, git: none, running: "1.1.0", status: besideCronJob}, "waits"},
		"a pin has a digest of the chart's":   {rollout{keys: pinnedTo100, written: "1.0.0", running: "1.0.0@" + newDigest}, "waits"},
		"a pin at zero replicas":              {rollout{keys: pinnedTo100, written: "1.0.0", status: applying("1.0.0", "1.0.0")}, "reached"},
		"a tag at zero replicas":              {rollout{written: "1.1.0", status: applying("1.1.0", "1.1.0")}, "reached"},
		"no workload has a forced image":      {rollout{keys: forced, written: "1.1.0"}, "reached"},
		"two tags, and no Pod can be read":    {rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: besideCronJob}, "reached"},
	} {
		t.Run(name, func(t *testing.T) {
			tc.list = "app=" + image
			f := tc.facts(t)
			if got := Deployed(f.App, []*Facts{f}, func(finding.Code) bool { return false }); outcome(got) != tc.want {
				t.Errorf("it %s, saying %q", outcome(got), got.Status)
			}
		})
	}
}

// Before 2.14, Argo CD records the time of a sync, but not that of a change of health.
func TestASoakStartsAgainAfterALapseThatTheWaitSaw(t *testing.T) {
	gate := Gate{Goal: Goal{StableFor: 10 * time.Minute}}
	for _, step := range []struct {
		minute       int
		health, want string
	}{
		{0, "Healthy", "waits"}, {1, "Progressing", "waits"}, {2, "Healthy", "waits"}, {11, "Healthy", "waits"}, {12, "Healthy", "reached"},
	} {
		f := rollout{running: "1.1.0", health: step.health, status: deployedAt(5)}.facts(t)
		f.Now = noon.Add(time.Duration(step.minute) * time.Minute)
		if got := gate.Evaluate([]*Facts{f}, nil); outcome(got) != step.want {
			t.Fatalf("at minute %d it %s: %s", step.minute, outcome(got), got.Status)
		}
	}
}
