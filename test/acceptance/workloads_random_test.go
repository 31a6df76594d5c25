package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var (
	mixSeed  = flag.Uint64("mix-seed", 1, "the seed of TestTheVerdictAgreesWithThePods")
	mixCount = flag.Int("mixes", 8, "how many Applications TestTheVerdictAgreesWithThePods deploys to each Argo CD")
)

// randomMix returns a chart with a Deployment or a StatefulSet, and up to three more parts. About half of them are sound.
func randomMix(random *rand.Rand) []part {
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job"}
	parts := []part{{kind: kinds[random.IntN(2)], name: "main", spec: "replicas: 2,"}}
	for i := range random.IntN(4) {
		extra := part{kind: kinds[random.IntN(len(kinds))], name: fmt.Sprint("extra", i)}
		if extra.kind == "Job" {
			extra.hook = []string{"PreSync", "PostSync"}[random.IntN(2)]
		} else if random.IntN(3) == 0 {
			extra.initImage = newImage
		}
		parts = append(parts, extra)
	}
	broken := &parts[random.IntN(len(parts))]
	switch fault := random.IntN(10); {
	case fault < 3:
		broken.container = []string{"crashes", "unpullable", "hangs"}[fault]
	case fault == 3 && broken.kind != "Job":
		broken.image = oldImage
	case fault == 4 && (broken.kind == "StatefulSet" || broken.kind == "DaemonSet"):
		broken.spec += "updateStrategy: {type: OnDelete},"
	case fault == 4 && broken.kind == "Deployment":
		broken.initImage = oldImage
	}
	return parts
}

func hasOnlyNewTag(podSpec object.Object) bool {
	isOld := func(container object.Object) bool { return !strings.HasSuffix(container.GetString("image"), ":1.1.0") }
	return !slices.ContainsFunc(slices.Concat(podSpec.Children("containers"), podSpec.Children("initContainers")), isOld)
}

// podsAgree reports whether a part runs 1.1.0, by the Pods themselves. It shares no code with the provider.
func (r rollouts) podsAgree(t *testing.T, app string, p part, pods []object.Object) bool {
	t.Helper()
	name := app + "-" + p.name
	if p.kind == "CronJob" {
		return hasOnlyNewTag(r.target.Get(t, "CronJob", name).Child("spec", "jobTemplate", "spec", "template", "spec"))
	}
	good, wanted := 0, 1
	if strings.Contains(p.spec, "replicas: 2") {
		wanted = 2
	}
	for _, pod := range pods {
		labels, phase, isNew := pod.Metadata().Labels, pod.At("status.phase"), hasOnlyNewTag(pod.Child("spec"))
		switch {
		case labels["job-name"] == name && isNew && phase == "Succeeded":
			good++
		case labels["app"] != name || phase == "Failed":
		case !isNew || phase != "Running" || pod.Child("status").Children("conditions")[0].GetString("status") != "True":
			return false
		default:
			good++
		}
	}
	return good == wanted
}

// isSound reports whether a chart is bound to end up running 1.1.0. A CronJob that would crash never runs here.
func isSound(parts []part) bool {
	return !slices.ContainsFunc(parts, func(p part) bool {
		return p.container != "" && p.kind != "CronJob" || p.image == oldImage || p.initImage == oldImage || strings.Contains(p.spec, "OnDelete")
	})
}

// hasStartedSync keeps the test from ending before a release that is not sound has had a chance to look live.
func (r rollouts) hasStartedSync(t *testing.T, name string) bool {
	t.Helper()
	app := r.Get(t, "Application", name)
	synced := object.Object{"spec": app.At("status.operationState.syncResult")}
	return testenv.HelmParameter(synced, "image.tag") == "1.1.0" || application.Ready(app)
}

func TestTheVerdictAgreesWithThePods(t *testing.T) {
	t.Parallel()
	onEachAPI(t, func(t *testing.T, a api) {
		r := newRollouts(t, a.server(t))
		r.registry.Push(t, "acme/api", "1.0.0")
		random := rand.New(rand.NewPCG(*mixSeed, uint64(r.argoCD.Version[0])))
		charts := map[string][]part{}
		var names []string
		for i := range *mixCount {
			names = append(names, fmt.Sprint("mix", i))
			charts[names[i]] = randomMix(random)
		}
		r.deploy(t, charts)
		workspaces := r.workspaces(t)
		for _, name := range names {
			r.await(t, name, "Synced", "Healthy")
			for _, p := range charts[name] {
				switch leftover := random.IntN(2) == 0; {
				case leftover && p.kind == "Deployment":
					r.evict(t, name+"-"+p.name)
				case leftover && p.kind == "CronJob":
					r.runOnce(t, name+"-"+p.name)
				}
			}
		}
		for _, name := range names {
			r.release(t, name, "1.1.0")
		}

		// The first audits see the rollouts under way. Pods that agree stay so, which lets them be read after the audit.
		testenv.Eventually(t, fmt.Sprintf("the sound ones among %+v to be live", charts), func() bool {
			done := true
			for source, w := range workspaces {
				answer, _ := audit(t, w, "")
				pods := r.target.List(t, "Pod")
				for name, parts := range charts {
					live := answer.image(name).Stage == "live"
					// A CronJob has no Pod to disagree, and the status shows only part of its template, or before 3.1 none.
					disagrees := func(p part) bool {
						return (source != fromStatus || p.kind != "CronJob") && !r.podsAgree(t, name, p, pods)
					}
					if live && slices.ContainsFunc(parts, disagrees) {
						t.Fatalf("from %s, %s is live, and its Pods disagree. It has %+v\n%s", source, name, parts, answer.Report)
					}
					// The status cannot tell a Pod that has ended from one that runs.
					cannotTell := source == fromStatus && len(answer.image(name).RunningTags) > 1
					done = done && (live || !isSound(parts) || cannotTell) && r.hasStartedSync(t, name)
				}
			}
			return done
		})
	})
}
