package apply

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
)

// A fleet is a cluster in memory, and the runs against it.
type fleet struct {
	*testing.T
	memcluster.Cluster
}

func inFleet(t *testing.T, test func(f *fleet)) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	synctest.Test(t, func(t *testing.T) { test(&fleet{T: t}) })
}

func (f *fleet) newRun() *Run { return NewRun(f.Client(), audit.Settings{Checks: audit.ChecksOff}) }

func refOf(name string) object.Ref { return object.Ref{Namespace: memcluster.Namespace, Name: name} }

// declareService returns an Application that deploys and tracks a service.
func declareService(name, service string) DeclaredApplication {
	spec := object.Object{"project": "default"}
	spec.SetChildren("sources", []object.Object{{"path": service}})
	spec.Ensure("destination").SetString("namespace", service)
	config := &updater.Config{Images: []updater.Image{{Alias: "app", Name: "acme/" + service}}}
	return DeclaredApplication{Ref: refOf(name), Declaration: application.Declaration{Spec: spec, Config: config}}
}

func writeOf(run *Run, want DeclaredApplication) *ApplicationWrite {
	return &ApplicationWrite{Run: run, Want: want, Normalize: func(spec object.Object) object.Object { return spec }}
}

// running creates an Application, has the updater write a tag, and returns what its delete needs.
func (f *fleet) running(want DeclaredApplication, tag string) Deletion {
	f.must(f.create(f.newRun(), want))
	f.release(want.Ref.Name, tag)
	return Deletion{Ref: want.Ref, Ownership: application.Ownership{Prior: want.Declaration}}
}

func (f *fleet) release(name, tag string) {
	app := f.Get(kube.Applications, refOf(name))
	application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "image.tag", Value: tag})
	f.Put(kube.Applications, app)
}

func (f *fleet) create(run *Run, want DeclaredApplication) error {
	write := writeOf(run, want)
	err := write.Create(f.Context())
	if err == nil {
		write.Finish(f.Context())
	}
	return err
}

func (f *fleet) rename(run *Run, old Deletion, want DeclaredApplication) error {
	write := writeOf(run, want)
	err := write.Rename(f.Context(), old.Ref, old.Ownership)
	if err == nil {
		write.Finish(f.Context())
	}
	return err
}

func (f *fleet) delete(run *Run, d Deletion) {
	_, err := run.DeleteApplication(f.Context(), d)
	f.must(err)
}

func (f *fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) refuse(refusedVerb string, refusedKind kube.Kind) {
	f.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
		if kind == refusedKind && (refusedVerb == "*" || verb == refusedVerb) {
			return store.ErrForbidden
		}
		return nil
	}
}

// expect checks an Application's tag, which is "git" if it has no entry, and "gone" if it does not exist.
func (f *fleet) expect(name, want string) {
	f.Helper()
	got := "gone"
	if app := f.Get(kube.Applications, refOf(name)); app != nil {
		got = "git"
		for _, parameter := range app.Child("spec", "source", "helm").Children("parameters") {
			got = parameter.GetString("value")
		}
	}
	if got != want {
		f.Errorf("%s is at %s, want %s", name, got, want)
	}
}

func TestALaterRunCreatesWithTheSavedTags(t *testing.T) {
	for name, refusedKind := range map[string]kube.Kind{"in the cluster": {}, "on the machine": kube.ConfigMaps} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				f.refuse("*", refusedKind)
				api := declareService("api", "api")
				f.delete(f.newRun(), f.running(api, "1.4.0"))

				preview := f.newRun().PreviewCreate(f.Context(), api, nil)
				if len(preview.Findings) != 1 || !strings.Contains(preview.Findings[0].Message, "image.tag = 1.4.0") {
					f.Errorf("the plan says %+v", preview.Findings)
				}
				f.must(f.create(f.newRun(), api))
				f.expect("api", "1.4.0")
				if left, _ := f.newRun().Snapshots(f.Context()); len(left) > 0 || isUnfinishedReplacement(f.Get(kube.Applications, api.Ref)) {
					f.Errorf("the replacement has left its mark, or %+v", left)
				}
			})
		})
	}
}

func TestSavedTagsAreNotForEveryApplicationOfTheName(t *testing.T) {
	for name, tc := range map[string]struct {
		after   time.Duration
		service string
	}{
		"after eight days":    {after: 8 * 24 * time.Hour, service: "api"},
		"for another service": {service: "web"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				f.delete(f.newRun(), f.running(declareService("api", "api"), "1.4.0"))
				time.Sleep(tc.after)
				f.must(f.create(f.newRun(), declareService("api", tc.service)))
				f.expect("api", "git")
			})
		})
	}
}

func TestADestroyOfEverythingLeavesNoTags(t *testing.T) {
	inFleet(t, func(f *fleet) {
		deletion := f.running(declareService("first", "api"), "1.4.0")
		for _, name := range []string{"second", "third"} {
			renamed := declareService(name, "api")
			f.must(f.rename(f.newRun(), deletion, renamed))
			deletion.Ref = renamed.Ref
		}
		deletion.Final = true
		f.delete(f.newRun(), deletion)
		if left, err := f.newRun().Snapshots(f.Context()); len(left) > 0 || err != nil {
			f.Errorf("the destroy has left %+v, %v", left, err)
		}
		f.must(f.create(f.newRun(), declareService("third", "api")))
		f.expect("third", "git")
	})
}

func TestAFailedRenameIsFinishedByTheNextRun(t *testing.T) {
	for verb, newTag := range map[string]string{"create": "gone", "delete": "1.4.0"} {
		t.Run("the "+verb+" is refused", func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				old, renamed := f.running(declareService("old", "api"), "1.4.0"), declareService("new", "api")
				f.refuse(verb, kube.Applications)
				if err := f.rename(f.newRun(), old, renamed); !errors.Is(err, store.ErrForbidden) {
					f.Fatalf("got %v", err)
				}
				f.expect("old", "1.4.0")
				f.expect("new", newTag)

				f.Refuse = nil
				f.must(f.rename(f.newRun(), old, renamed))
				f.expect("old", "gone")
				f.expect("new", "1.4.0")
			})
		})
	}
}

func TestARenameToATakenNameChangesNothing(t *testing.T) {
	inFleet(t, func(f *fleet) {
		old := f.running(declareService("old", "api"), "1.4.0")
		f.running(declareService("taken", "api"), "2.0.0")
		if err := f.rename(f.newRun(), old, declareService("taken", "api")); !errors.Is(err, store.ErrExists) {
			f.Errorf("got %v", err)
		}
		f.expect("old", "1.4.0")
		f.expect("taken", "2.0.0")
	})
}

func TestUndoingARenameKeepsTheNewerTag(t *testing.T) {
	inFleet(t, func(f *fleet) {
		first, second := declareService("first", "api"), declareService("second", "api")
		second.Spec.Ensure("destination").SetString("namespace", "elsewhere")
		f.must(f.rename(f.newRun(), f.running(first, "1.4.0"), second))
		f.release("second", "1.5.0")
		f.must(f.rename(f.newRun(), Deletion{Ref: second.Ref, Ownership: application.Ownership{Prior: second.Declaration}}, first))
		f.expect("first", "1.5.0")
	})
}

func TestANewFirstNameInACountTakesNoTag(t *testing.T) {
	inFleet(t, func(f *fleet) {
		billing := declareService("billing", "billing")
		old, run := f.running(billing, "1.4.0"), f.newRun()
		var create sync.WaitGroup
		create.Go(func() { f.must(f.create(run, billing)) })
		time.Sleep(time.Second)
		f.must(f.rename(run, old, declareService("auth", "auth")))
		create.Wait()
		f.expect("auth", "git")
		f.expect("billing", "1.4.0")
	})
}

func TestADeleteMakesUpForACreateThatCameTooEarly(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareService("api", "api")
		old, run := f.running(api, "1.4.0"), f.newRun()
		if err := f.create(run, api); !errors.Is(err, store.ErrExists) {
			f.Fatalf("got %v", err)
		}
		f.delete(run, old)
		f.expect("api", "1.4.0")
		f.must(f.create(f.newRun(), api))
		f.expect("api", "1.4.0")
	})
}

func TestANameIsNotReusedWhileItsDeleteCountsAsFailed(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareService("api", "api")
		old, run := f.running(api, "1.4.0"), f.newRun()
		f.Refuse = func(verb string, kind kube.Kind, ref object.Ref) error {
			if verb == "get" && kind == kube.Applications && f.Get(kind, ref) == nil {
				return store.ErrForbidden
			}
			return nil
		}
		if _, err := run.DeleteApplication(f.Context(), old); err == nil {
			f.Fatal("the delete was confirmed")
		}
		f.Refuse = nil
		if f.create(run, api) == nil {
			f.Error("two resources now have the Application in their state")
		}
		f.must(f.create(f.newRun(), api))
		f.expect("api", "1.4.0")
	})
}

func TestARenameHoldsTheSyncUntilTheOldWorkloadsAreGone(t *testing.T) {
	inFleet(t, func(f *fleet) {
		cascading := func(name string) DeclaredApplication {
			app := declareService(name, "api")
			app.Metadata.Finalizers = []string{application.CascadeFinalizer}
			app.Spec.Ensure("syncPolicy", "automated")
			return app
		}
		syncs := func() bool {
			return f.Get(kube.Applications, refOf("new")).Child("spec", "syncPolicy", "automated") != nil
		}
		old := f.running(cascading("old"), "1.4.0")
		f.Refuse = func(verb string, _ kube.Kind, _ object.Ref) error {
			if verb == "delete" && syncs() {
				f.Error("the new Application syncs beside the old one")
			}
			return nil
		}
		f.must(f.rename(f.newRun(), old, cascading("new")))
		if !syncs() {
			f.Error("the new Application does not sync")
		}
	})
}

func TestACreateFailsRatherThanMissTheSavedTags(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareService("api", "api")
		f.delete(f.newRun(), f.running(api, "1.4.0"))
		f.Refuse = func(_ string, _ kube.Kind, ref object.Ref) error {
			if ref.Name == client.SnapshotsName {
				return errors.New("etcd is down")
			}
			return nil
		}
		if f.create(f.newRun(), api) == nil {
			f.Error("the create succeeded")
		}
		f.expect("api", "gone")
	})
}

func TestARenameFailsUntilTheOverrideFileIsKnownToBeCopied(t *testing.T) {
	for target, want := range map[string]int{"": 1, updater.TargetHelmValues: 0} {
		inFleet(t, func(f *fleet) {
			old, renamed := declareService("old", "api"), declareService("new", "api")
			old.Config.WriteBack = &updater.WriteBack{Method: updater.MethodGit, Target: target}
			renamed.Config = old.Config
			deletion := Deletion{Ref: old.Ref, Ownership: application.Ownership{Prior: old.Declaration}}
			findings := f.newRun().PreviewCreate(f.Context(), renamed, &deletion).Findings
			if len(findings) != want || want > 0 && (!findings[0].Fails || !strings.Contains(findings[0].Message, ".argocd-source-new.yaml")) {
				f.Errorf("with the target %q, the plan says %+v", target, findings)
			}
		})
	}
}

func TestThePlanDoesNotAdviseCopyingTheOverrideFileOfAnotherService(t *testing.T) {
	inFleet(t, func(f *fleet) {
		billing, auth := declareService("billing", "billing"), declareService("auth", "auth")
		auth.Spec = billing.Spec
		billing.Config.WriteBack = &updater.WriteBack{Method: updater.MethodGit}
		auth.Config.WriteBack = billing.Config.WriteBack
		deletion := Deletion{Ref: billing.Ref, Ownership: application.Ownership{Prior: billing.Declaration}}
		if findings := f.newRun().PreviewCreate(f.Context(), auth, &deletion).Findings; len(findings) > 0 {
			f.Errorf("the plan says %+v", findings)
		}
	})
}

func TestSavedTagsNeverArriveUnannounced(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareService("api", "api")
		f.delete(f.newRun(), f.running(api, "1.4.0"))
		f.expectSaid("a plan with unknown settings", f.newRun().PreviewSaved(f.Context(), api.Ref), "image.tag = 1.4.0")

		write := writeOf(f.newRun(), api)
		f.must(write.Create(f.Context()))
		f.expectSaid("the create", write.Finish(f.Context()), "image.tag = 1.4.0")
	})
}

func (f *fleet) expectSaid(step string, findings []finding.Finding, want string) {
	f.Helper()
	if len(findings) != 1 || !strings.Contains(findings[0].Message, want) {
		f.Errorf("%s says %+v, want %q", step, findings, want)
	}
}

func TestADeleteSaysThatTheConfigMapIsFull(t *testing.T) {
	inFleet(t, func(f *fleet) {
		api := declareService("api", "api")
		deletion := f.running(api, "1.4.0")
		f.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
			if kind == kube.ConfigMaps && verb != "get" {
				return errors.New("may not be more than 1048576 bytes")
			}
			return nil
		}
		warnings, err := f.newRun().DeleteApplication(f.Context(), deletion)
		f.must(err)
		f.expectSaid("the delete", warnings, "1048576 bytes")
		f.must(f.create(f.newRun(), api))
		f.expect("api", "1.4.0")
	})
}

func TestDeletesAtOnceDoNotConflict(t *testing.T) {
	inFleet(t, func(f *fleet) {
		var deletions []Deletion
		for _, name := range strings.Fields("a b c d e f g h i j") {
			deletions = append(deletions, f.running(declareService(name, name), "1.4.0"))
		}
		var writes atomic.Int64
		f.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
			if kind == kube.ConfigMaps && verb != "get" {
				writes.Add(1)
				// Any other delete now reads the version that this write replaces.
				runtime.Gosched()
			}
			return nil
		}
		run := f.newRun()
		var deletes sync.WaitGroup
		for _, deletion := range deletions {
			deletes.Go(func() { f.delete(run, deletion) })
		}
		deletes.Wait()
		saved, err := f.newRun().Snapshots(f.Context())
		f.must(err)
		if len(saved) != len(deletions) || int(writes.Load()) > len(deletions) {
			f.Errorf("%d deletes saved %d snapshots in %d writes", len(deletions), len(saved), writes.Load())
		}
	})
}
