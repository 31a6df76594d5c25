package apply

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// declareRelease returns an Application of the service api, with Helm values.
func declareRelease(name, values string) DeclaredApplication {
	app := declareService(name, "api")
	app.Spec.Children("sources")[0].SetChild("helm", object.Object{"values": values})
	return app
}

func (f *fleet) expectRefusal(findings []finding.Finding, want string) {
	f.Helper()
	if !slices.ContainsFunc(findings, func(said finding.Finding) bool { return said.Fails && strings.Contains(said.Message, want) }) {
		f.Errorf("got %+v, want a refusal with %q", findings, want)
	}
}

func TestANewNameAtANewAddressGetsTheTagInEitherOrder(t *testing.T) {
	for name, tc := range map[string]struct {
		values string
		// steps are those of the apply, in which "stop" starts the next one.
		steps      string
		cannotList bool
	}{
		"delete first":                             {steps: "delete create"},
		"create first":                             {steps: "create delete"},
		"stopped after the delete":                 {steps: "delete stop create"},
		"stopped after the create":                 {steps: "create stop delete"},
		"new values, delete first":                 {steps: "delete create", values: "new"},
		"new values, create first":                 {steps: "create delete", values: "new"},
		"new values, stopped after the delete":     {steps: "delete stop create", values: "new"},
		"create first, by a role that cannot list": {steps: "create delete", cannotList: true},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				f.running(declareRelease("worker", "queue"), "1.2.0")
				old, run := f.running(declareRelease("old", ""), "1.4.0"), f.newRun()
				if tc.cannotList {
					f.refuse("list", kube.Applications)
				}
				for step := range strings.FieldsSeq(tc.steps) {
					switch step {
					case "create":
						f.must(f.create(run, declareRelease("new", tc.values)))
					case "delete":
						f.delete(run, old)
					case "stop":
						run = f.newRun()
					}
				}
				f.expect("new", "1.4.0")
				f.expect("worker", "1.2.0")
			})
		})
	}
}

func TestThePlanListsWhatPassesToANewAddressInEitherOrder(t *testing.T) {
	inFleet(t, func(f *fleet) {
		old, renamed := f.running(declareRelease("old", ""), "1.4.0"), declareRelease("new", "new")
		old.Ownership = old.Ownership.Observe(f.Get(kube.Applications, old.Ref))
		run := f.newRun()
		f.expectSaid("the create", slices.Concat(run.PreviewDelete(f.Context(), old), run.PreviewCreate(f.Context(), renamed, nil).Findings), "1.4.0")
		run = f.newRun()
		f.expectSaid("the destroy", slices.Concat(run.PreviewCreate(f.Context(), renamed, nil).Findings, run.PreviewDelete(f.Context(), old)), "1.4.0")
	})
}

func TestAnotherServiceOfTheSameChartGetsNoTag(t *testing.T) {
	otherStage, otherImage, ruledOut := declareRelease("new", ""), declareRelease("new", ""), declareRelease("new", "")
	otherStage.Spec.Ensure("destination").SetString("namespace", "prod")
	otherImage.Config.Images[0].Name = "acme/other"
	ruledOut.Config.Images[0].Constraint = "~2"
	for name, tc := range map[string]struct {
		newcomer DeclaredApplication
		deleted  bool
	}{
		"other values, beside one that stays": {newcomer: declareRelease("new", "queue")},
		"another destination":                 {newcomer: otherStage, deleted: true},
		"another image":                       {newcomer: otherImage, deleted: true},
		"a constraint that rules the tag out": {newcomer: ruledOut, deleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				old, run := f.running(declareRelease("old", ""), "1.4.0"), f.newRun()
				if tc.deleted {
					f.delete(run, old)
				}
				f.must(f.create(run, tc.newcomer))
				f.expect("new", "git")
			})
		})
	}
}

func TestTwinsWithDifferentTagsAreNotGuessedAt(t *testing.T) {
	inFleet(t, func(f *fleet) {
		a, b := f.running(declareRelease("a", ""), "1.4.0"), f.running(declareRelease("b", ""), "1.4.0")
		f.release("b", "1.5.0")
		plan := f.newRun()
		findings := plan.PreviewCreate(f.Context(), declareRelease("c", ""), nil).Findings
		for _, d := range []Deletion{a, b} {
			d.Ownership = d.Ownership.Observe(f.Get(kube.Applications, d.Ref))
			findings = append(findings, plan.PreviewDelete(f.Context(), d)...)
		}
		f.expectRefusal(findings, "moved block")

		run := f.newRun()
		f.must(f.create(run, declareRelease("c", "")))
		f.must(f.create(run, declareRelease("d", "")))
		a.CreatedFirst = true
		findings, err := run.DeleteApplication(f.Context(), a)
		f.must(err)
		f.expectRefusal(findings, "1.4.0")
		f.expect("a", "1.4.0")
		f.expect("c", "git")
	})
}

func TestAReplacementWithoutATagDoesNotGetItsTwins(t *testing.T) {
	inFleet(t, func(f *fleet) {
		fresh, run := declareRelease("fresh", ""), f.newRun()
		f.must(f.create(f.newRun(), fresh))
		f.running(declareRelease("twin", ""), "1.4.0")
		f.delete(run, Deletion{Ref: fresh.Ref, Ownership: application.Ownership{Prior: fresh.Declaration}})
		f.must(f.create(run, fresh))
		f.expect("fresh", "git")
	})
}

func TestGoingBackToAnEarlierNameKeepsTheNewerTag(t *testing.T) {
	inFleet(t, func(f *fleet) {
		first, second := declareRelease("first", ""), declareRelease("second", "")
		old := f.running(first, "1.4.0")
		f.must(f.create(f.newRun(), second))
		f.delete(f.newRun(), old)
		f.release("second", "1.5.0")
		f.must(f.create(f.newRun(), first))
		f.expect("first", "1.5.0")
	})
}

func TestWhatAnEarlierApplicationOfTheNameHandedOverDoesNotCount(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareRelease("api", "")
		old := f.running(api, "1.4.0")
		earlier := old.Ownership.Snapshot(f.Get(kube.Applications, api.Ref))
		earlier.UID, earlier.Successor, earlier.HandedOver = "earlier", "argocd/other", true
		f.must(f.newRun().saveSnapshot(f.Context(), earlier))
		f.delete(f.newRun(), old)
		f.must(f.create(f.newRun(), declareRelease("new", "")))
		f.expect("new", "1.4.0")
	})
}

func TestACopyInTheCacheDoesNotOutliveANewerSave(t *testing.T) {
	inFleet(t, func(f *fleet) {
		first, second := declareRelease("first", ""), declareRelease("second", "")
		old := f.running(first, "1.4.0")
		f.refuse("*", kube.ConfigMaps)
		f.delete(f.newRun(), old)
		f.Refuse = nil
		time.Sleep(time.Minute)
		f.must(f.create(f.newRun(), second))
		f.release("second", "1.5.0")
		f.must(f.create(f.newRun(), first))
		f.expect("first", "1.5.0")
	})
}

func TestACreateFailsRatherThanMissItsPredecessor(t *testing.T) {
	inFleet(t, func(f *fleet) {
		f.running(declareRelease("old", ""), "1.4.0")
		f.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
			if verb == "list" && kind == kube.Applications {
				return errors.New("etcd is down")
			}
			return nil
		}
		if f.create(f.newRun(), declareRelease("new", "")) == nil {
			f.Error("the create succeeded")
		}
		f.expect("new", "gone")
	})
}

func TestAForcedRenameThatWouldLoseATagDeletesNothing(t *testing.T) {
	moved := declareService("new", "api")
	moved.Spec.Children("sources")[0].SetString("path", "moved")
	inGit := &updater.WriteBack{Method: updater.MethodGit}
	for name, tc := range map[string]struct {
		successor *Successor
		writeBack *updater.WriteBack
		want      string
	}{
		"an unknown name and a new path":          {successor: &Successor{Place: moved.Place()}, want: "Rename it in an apply"},
		"create_before_destroy and a new path":    {want: "image.tag = 1.4.0"},
		"an override file":                        {successor: &Successor{ID: "argocd/new", Place: declareService("new", "api").Place()}, writeBack: inGit, want: ".argocd-source-new.yaml"},
		"create_before_destroy, an override file": {writeBack: inGit, want: ".argocd-source-new.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				api := declareService("old", "api")
				api.Config.WriteBack = tc.writeBack
				old, run := f.running(api, "1.4.0"), f.newRun()
				old.Successor, old.CreatedFirst = tc.successor, tc.successor == nil
				if old.CreatedFirst {
					f.must(f.create(run, moved))
				}
				findings, err := run.DeleteApplication(f.Context(), old)
				f.must(err)
				f.expectRefusal(findings, tc.want)
				f.expect("old", "1.4.0")
			})
		})
	}
}
