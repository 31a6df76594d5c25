package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
)

// A setScene is a cluster with one set, whose Application api the updater has taken to 1.5.0.
type setScene struct {
	*testing.T
	memcluster.Cluster
	state DeclaredSet
}

var generatedRef = object.Ref{Namespace: memcluster.Namespace, Name: "api"}

func (s *setScene) parse(format string, args ...any) object.Object {
	s.Helper()
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		s.Fatal(err)
	}
	o, err := object.Parse(data)
	if err != nil {
		s.Fatal(err)
	}
	return o
}

// declare returns the set, with a value for the Helm parameter that shares a list with the tag.
func (s *setScene) declare(greeting string) DeclaredSet {
	set := DeclaredSet{Ref: object.Ref{Namespace: memcluster.Namespace, Name: "fleet"}}
	set.Mode, set.TemplateRef.Name = appset.ModeCarry, "{{service}}"
	set.Spec = s.parse(`generators: [{list: {elements: [{service: api}]}}]`)
	set.Template.Spec = s.parse(`{project: default, destination: {name: in-cluster},
  sources: [{repoURL: r, chart: c, helm: {parameters: [{name: greeting, value: %s}]}}, {repoURL: v, ref: v}]}`, greeting)
	set.Template.Config = &updater.Config{Images: []updater.Image{{Alias: "app", Name: "acme/{{service}}"}}}
	return set
}

func inSetScene(t *testing.T, test func(s *setScene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &setScene{T: t}
		s.state = s.declare("hello")
		if _, err := s.apply(s.run(), nil, s.state); err != nil {
			t.Fatal(err)
		}
		app := appset.PreviewOf(s.Get(kube.ApplicationSets, s.state.Ref)).Applications[0]
		app.Ensure("metadata").SetChildren("ownerReferences", []object.Object{{"kind": "ApplicationSet", "name": "fleet"}})
		s.Put(kube.Applications, app)
		s.writeTag("1.5.0")
		s.compare()
		test(s)
	})
}

func (s *setScene) run() *Run { return NewRun(s.Client(), audit.Settings{Checks: audit.ChecksOff}) }

func (s *setScene) apply(run *Run, prior *DeclaredSet, want DeclaredSet) ([]finding.Finding, error) {
	ctx, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	defer cancel()
	write := &SetWrite{Run: run, Want: want}
	if err := write.Prepare(ctx, prior); err != nil {
		return nil, err
	}
	if err := write.Write(ctx); err != nil {
		return nil, write.Recover(ctx, err)
	}
	defer write.Conclude(ctx)
	return write.Finish(ctx)
}

func (s *setScene) editApplication(edit func(app object.Object)) {
	app := s.Get(kube.Applications, generatedRef)
	edit(app)
	s.Put(kube.Applications, app)
}

func (s *setScene) writeTag(tag string) {
	s.editApplication(func(app object.Object) {
		application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "image.name", Value: "acme/api"})
		application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "image.tag", Value: tag})
	})
}

// compare does what Argo CD's application controller does after a write.
func (s *setScene) compare() {
	s.editApplication(func(app object.Object) {
		app.Ensure("status", "sync").SetChild("comparedTo", app.Clone().Child("spec"))
	})
}

// answerRefreshes has a controller make a pass for each refresh that the set asks for.
func (s *setScene) answerRefreshes(pass func()) {
	go func() {
		for s.Context().Err() == nil {
			time.Sleep(time.Second)
			if set := s.Get(kube.ApplicationSets, s.state.Ref); appset.Refreshing(set) {
				pass()
				delete(set.Child("metadata", "annotations"), appset.RefreshAnnotation)
				s.Put(kube.ApplicationSets, set)
			}
		}
	}()
	s.Cleanup(func() { time.Sleep(time.Second) })
}

func (s *setScene) expect(got any, want ...string) {
	s.Helper()
	for _, text := range want {
		if !strings.Contains(fmt.Sprint(got), text) {
			s.Errorf("%q is missing from: %v", text, got)
		}
	}
}

func (s *setScene) generatedSpec() object.Object {
	return s.Get(kube.Applications, generatedRef).Child("spec")
}

func TestASetIsNotChangedBeforeArgoCDHasComparedTheLastTag(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.writeTag("1.6.0")
		_, err := s.apply(s.run(), &s.state, s.declare("bonjour"))
		s.expect(err, "has not compared the last write to api", "nothing was written")
		s.expect(s.Get(kube.ApplicationSets, s.state.Ref), "hello")

		s.answerRefreshes(func() {})
		time.AfterFunc(time.Minute, s.compare)
		if findings, err := s.apply(s.run(), &s.state, s.declare("bonjour")); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		s.expect(s.Get(kube.ApplicationSets, s.state.Ref), "bonjour")
	})
}

func TestAChangeBesideTheListDoesNotWaitForAComparison(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.writeTag("1.6.0")
		s.answerRefreshes(func() {})
		want := s.declare("hello")
		want.Template.Spec.SetString("project", "other")
		if findings, err := s.apply(s.run(), &s.state, want); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
	})
}

func TestEntriesThatTheControllerDropsAreRestored(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		passes := 0
		s.answerRefreshes(func() {
			if passes++; passes == 1 {
				s.editApplication(application.DropEntries)
			}
		})
		findings, err := s.apply(s.run(), &s.state, s.declare("bonjour"))
		if err != nil {
			s.Fatal(err)
		}
		s.expect(findings, "were restored", "api: helm image.tag = 1.5.0")
		s.expect(s.generatedSpec(), "1.5.0", "acme/api")
	})
}

func TestAControllerThatIgnoresTheRulesFailsTheApply(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() { s.editApplication(application.DropEntries) })
		_, err := s.apply(s.run(), &s.state, s.declare("bonjour"))
		s.expect(err, "does not follow the rules", "api: helm image.tag = 1.5.0")
	})
}

func TestATagFromDuringTheApplyIsNotUndone(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() { s.writeTag("1.6.0") })
		if findings, err := s.apply(s.run(), &s.state, s.declare("bonjour")); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		s.expect(s.generatedSpec(), "1.6.0")
	})
}

func TestASilentControllerIsAWarning(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		findings, err := s.apply(s.run(), &s.state, s.declare("bonjour"))
		if err != nil {
			s.Fatal(err)
		}
		s.expect(findings, "Is the ApplicationSet controller running")
	})
}

func TestAPlanThatLosesATagFailsUntilThatIsAccepted(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Template.Spec.Children("sources")[0].SetString("chart", "other")
		findings := s.run().PlanSet(s.Context(), &s.state, want)
		if len(findings) != 1 || !findings[0].Fails || findings[0].Code != finding.SetDropsOverrides {
			s.Fatal(findings)
		}
		s.expect(findings[0].Message, "api: helm image.tag = 1.5.0", "ignore_checks")

		want.Ignored = []string{"set-drops-overrides"}
		if findings := s.run().PlanSet(s.Context(), &s.state, want); len(findings) > 0 {
			s.Error(findings)
		}
		s.expect(s.run().PlanSetDeletion(s.Context(), s.state, true), "another namespace", "set-drops-overrides")
	})
}

func TestASetThatIsDestroyedAndCreatedUnderAnotherAddressFailsThePlan(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		renamed, unrelated := s.declare("hello"), s.declare("hello")
		renamed.Ref.Name, unrelated.Ref.Name, unrelated.TemplateRef.Name = "renamed", "other", "other-{{service}}"
		for _, want := range []DeclaredSet{s.state, renamed, unrelated} {
			destroysFirst, createsFirst := s.run(), s.run()
			destroysFirst.PlanSetDeletion(s.Context(), s.state, false)
			createsFirst.PlanSet(s.Context(), nil, want)
			for _, findings := range [][]finding.Finding{
				destroysFirst.PlanSet(s.Context(), nil, want), createsFirst.PlanSetDeletion(s.Context(), s.state, false),
			} {
				if refused := strings.Contains(fmt.Sprint(findings), "moved block"); refused != (want.Ref != unrelated.Ref) {
					s.Errorf("for %s, the findings are %v", want.Ref, findings)
				}
			}
		}
	})
}

func TestARenameToATakenNameDeletesNothing(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Ref.Name = "taken"
		s.Put(kube.ApplicationSets, kube.ApplicationSets.New(want.Ref))
		s.expect(s.run().PlanSet(s.Context(), &s.state, want), "The new name is taken")
		_, err := s.apply(s.run(), &s.state, want)
		s.expect(err, "exists already")
		if set := s.Get(kube.ApplicationSets, s.state.Ref); set == nil || len(set.Metadata().Finalizers) > 0 {
			s.Errorf("the old set is %v", set)
		}
	})
}

func TestASetIsDeletedOnlyOnceItsApplicationsCanOutliveIt(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {})
		var atDeletion object.Object
		s.Refuse = func(verb string, kind kube.Kind, ref object.Ref) error {
			switch verb {
			case "delete":
				atDeletion = s.Get(kind, ref)
			case "create":
				return store.ErrForbidden
			}
			return nil
		}
		want := s.declare("hello")
		want.Ref.Name = "renamed"
		_, err := s.apply(s.run(), &s.state, want)
		s.expect(err, "forbidden", "keep running without an owner", ": api")
		if !slices.Contains(atDeletion.Metadata().Finalizers, "orphan") || appset.Refreshing(atDeletion) {
			s.Errorf("the old set was deleted as %v", atDeletion)
		}
	})
}

// watchDeletion returns where the set is noted as it is when it gets deleted.
func (s *setScene) watchDeletion() *object.Object {
	var set object.Object
	s.Refuse = func(verb string, kind kube.Kind, ref object.Ref) error {
		if verb == "delete" {
			set = s.Get(kind, ref)
		}
		return nil
	}
	return &set
}

func TestARenameWhoseCreateIsRefusedPutsTheOldSetBack(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {})
		before, want := s.Get(kube.ApplicationSets, s.state.Ref), s.declare("bonjour")
		want.Ref.Name = "renamed"
		s.Refuse = func(verb string, _ kube.Kind, ref object.Ref) error {
			if verb == "create" && ref == want.Ref {
				return store.ErrForbidden
			}
			return nil
		}
		_, err := s.apply(s.run(), &s.state, want)
		s.expect(err, "forbidden", "old set is back")
		after := s.Get(kube.ApplicationSets, s.state.Ref)
		if !reflect.DeepEqual(after["spec"], before["spec"]) || len(after.Metadata().Finalizers) > 0 {
			s.Errorf("the old set is %v", after)
		}
	})
}

func TestADestroyAfterAStoppedReplacementDeletesTheApplications(t *testing.T) {
	for name, tc := range map[string]struct {
		own     []string
		updates bool
	}{"at once": {}, "after an update": {updates: true}, "unless the user has set the finalizer": {own: []string{"orphan"}}} {
		t.Run(name, func(t *testing.T) {
			inSetScene(t, func(s *setScene) {
				set := s.Get(kube.ApplicationSets, s.state.Ref)
				set.MergeMetadata(object.Metadata{}, object.Metadata{Finalizers: tc.own})
				s.Put(kube.ApplicationSets, set)
				for range 2 {
					interrupted, cancel := context.WithTimeout(s.Context(), time.Second)
					s.expect(s.run().ReleaseSet(interrupted, s.state.Ref, s.state.Ref), "deadline")
					cancel()
				}
				if tc.updates {
					if _, err := s.apply(s.run(), &s.state, s.declare("bonjour")); err != nil {
						s.Fatal(err)
					}
				}
				if findings := s.run().PlanSetDeletion(s.Context(), s.state, false); (len(findings) > 0) != (tc.own == nil) {
					s.Errorf("the plan of the destroy says %v", findings)
				}
				deleted := s.watchDeletion()
				if err := s.run().DeleteSet(s.Context(), s.state.Ref, false); err != nil || !slices.Equal(deleted.Metadata().Finalizers, tc.own) {
					s.Errorf("the set was deleted as %v: %v", *deleted, err)
				}
			})
		})
	}
}

func TestASetThatOrphansIsDeletedOnlyAfterItsControllerHasStoppedClaiming(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		set := s.Get(kube.ApplicationSets, s.state.Ref)
		set.MergeMetadata(object.Metadata{}, object.Metadata{Finalizers: []string{"orphan"}})
		s.Put(kube.ApplicationSets, set)
		s.answerRefreshes(func() {})
		deleted := s.watchDeletion()
		if err := s.run().DeleteSet(s.Context(), s.state.Ref, false); err != nil || !appset.IsReleased(*deleted) || appset.Refreshing(*deleted) {
			s.Errorf("the set was deleted as %v: %v", *deleted, err)
		}
	})
}

func TestAReplacementKeepsApplicationsThatTheAccountCannotSee(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		hidden := kube.ApplicationSets.New(object.Ref{Namespace: memcluster.Namespace, Name: "hidden"})
		hidden.Ensure("spec")
		hidden.Ensure("status").SetChildren("resources", []object.Object{{"name": "billing"}})
		s.Put(kube.ApplicationSets, hidden)
		deleted := s.watchDeletion()
		if err := s.run().ReleaseSet(s.Context(), hidden.Ref(), hidden.Ref()); err != nil {
			s.Fatal(err)
		}
		s.expect(deleted.Metadata().Finalizers, "orphan")
	})
}

func TestTheControllersOwnPolicyOverrulesThatOfASet(t *testing.T) {
	const policy, override = "applicationsetcontroller.policy: sync", `applicationsetcontroller.enable.policy.override: "true"`
	deployment := func(container string) string {
		return `{metadata: {name: argocd-applicationset-controller}, spec: {template: {spec: {containers: [{` + container + `}]}}}}`
	}
	const variable = "env: [{name: ARGOCD_APPLICATIONSET_CONTROLLER_POLICY, value: sync}]"
	for name, tc := range map[string]struct {
		kind         kube.Kind
		object, says string
	}{
		"no policy":            {kube.ConfigMaps, `{metadata: {name: argocd-cmd-params-cm}}`, ""},
		"a policy":             {kube.ConfigMaps, `{metadata: {name: argocd-cmd-params-cm}, data: {` + policy + `}}`, "enable.policy.override"},
		"an override":          {kube.ConfigMaps, `{metadata: {name: argocd-cmd-params-cm}, data: {` + policy + `, ` + override + `}}`, ""},
		"a variable":           {kube.Deployments, deployment(variable), "enable.policy.override"},
		"a flag that override": {kube.Deployments, deployment(variable + ", args: [--enable-policy-override]"), ""},
		"nothing to read":      {kube.ConfigMaps, `{metadata: {name: other}}`, "unless the controller has a policy of its own"},
	} {
		t.Run(name, func(t *testing.T) {
			inSetScene(t, func(s *setScene) {
				settings := s.parse("%s", tc.object)
				settings.Child("metadata").SetString("namespace", memcluster.Namespace)
				s.Put(tc.kind, settings)
				want := s.declare("hello")
				want.Spec = s.parse(`{generators: [{list: {elements: []}}], syncPolicy: {applicationsSync: create-update}}`)
				findings := s.run().PlanSet(s.Context(), &s.state, want)
				if tc.says != "" {
					s.expect(findings, "deletes Applications", tc.says, "Under -replace none is deleted")
				} else if len(findings) > 0 {
					s.Error(findings)
				}
			})
		})
	}
}

// codesOf returns the codes that the checks give for a new set, under these parameters of Argo CD.
func (s *setScene) codesOf(want DeclaredSet, parameters string) []finding.Code {
	s.Put(kube.ConfigMaps, s.parse(`{metadata: {name: argocd-cmd-params-cm, namespace: argocd}, data: {%s}}`, parameters))
	run := NewRun(s.Client(), audit.Settings{CheckRegistries: audit.Never, CheckGit: audit.Never})
	var codes []finding.Code
	for _, f := range run.PlanSet(s.Context(), nil, want) {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestASetMustBeInANamespaceThatItsControllerWatches(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Ref.Namespace, want.Spec = "team", s.parse(`generators: [{git: {repoURL: r}}]`)
		for parameters, fires := range map[string]bool{
			"":                             true,
			"application.namespaces: team": true,
			"application.namespaces: team, applicationsetcontroller.namespaces: 'te*'": false,
		} {
			if codes := s.codesOf(want, parameters); slices.Contains(codes, finding.NamespaceNotEnabled) != fires {
				s.Errorf("with %q, the findings are %q", parameters, codes)
			}
		}
	})
}

func TestRollingSyncIsNamedUnderArgoCDWriteBack(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		const progressive = `applicationsetcontroller.enable.progressive.syncs: "true"`
		want := s.declare("hello")
		want.Spec.SetChild("strategy", s.parse(`{type: RollingSync, rollingSync: {steps: [{maxUpdate: 1}]}}`))
		fires := func(parameters string) bool { return slices.Contains(s.codesOf(want, parameters), finding.NoAutoSync) }
		if !fires(progressive) || fires("") {
			s.Errorf("it fires %v with progressive syncs, and %v without", fires(progressive), fires(""))
		}
		want.Template.Config.WriteBack = &updater.WriteBack{Method: "git"}
		if fires(progressive) {
			s.Error("it fires under git write-back")
		}
	})
}

func TestAPinBlockHoldsAndDeploysOneApplication(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {})
		want := s.declare("hello")
		want.Pins = []appset.Pin{{Application: "apo", Tag: "1.4.0"}}
		s.expect(s.run().PlanSet(s.Context(), &s.state, want), "pin-invalid", `Did you mean "api"?`)

		want.Pins[0].Application = "api"
		if findings, err := s.apply(s.run(), &s.state, want); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		s.expect(s.Get(kube.Applications, generatedRef), "value:1.4.0", `app.allow-tags:regexp:^1\.4\.0$`)
		undeployed := func() []appset.Pin {
			return s.run().UndeployedSetPins(s.Context(), want, s.Get(kube.ApplicationSets, want.Ref))
		}
		if pins := undeployed(); len(pins) > 0 {
			s.Errorf("a refresh marks %v", pins)
		}
		// An Application that is generated anew lacks the filter.
		s.editApplication(func(app object.Object) { delete(app.Child("metadata", "annotations"), updater.Prefix+"app.allow-tags") })
		if pins := undeployed(); !slices.Equal(pins, want.Pins) {
			s.Errorf("a refresh marks %v", pins)
		}
	})
}

func TestAPinThatCannotBeWrittenFailsTheApply(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Pins = []appset.Pin{{Application: "api", Tag: "1.4.0"}}
		findings, _ := s.apply(s.run(), &s.state, want)
		if len(FailedPins(findings)) != 1 {
			s.Errorf("without a controller, the findings are %v", findings)
		}

		s.answerRefreshes(func() {})
		s.denyUpdatesOfApplications()
		_, err := s.apply(s.run(), &s.state, want)
		s.expect(err, "api cannot be updated: forbidden")
	})
}

func (s *setScene) denyUpdatesOfApplications() {
	s.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
		if verb == "update" && kind == kube.Applications {
			return store.ErrForbidden
		}
		return nil
	}
}

func TestAPlanSaysWhatARoleRisksThatMayNotUpdateApplications(t *testing.T) {
	for risk, edit := range map[string]func(s *setScene, want *DeclaredSet){
		"A new pin block":       func(_ *setScene, want *DeclaredSet) { want.Pins = []appset.Pin{{Application: "api", Tag: "1.4.0"}} },
		"A pin of the template": func(_ *setScene, want *DeclaredSet) { want.Template.Config.Images[0].Pin = "1.4.0" },
		"keep the old name":     func(_ *setScene, want *DeclaredSet) { want.Template.Config.Images[0].Name = "new/{{service}}" },
		"cannot restore":        func(s *setScene, want *DeclaredSet) { *want = s.declare("bonjour") },
		"":                      func(_ *setScene, want *DeclaredSet) { want.Template.Spec.SetString("project", "other") },
	} {
		inSetScene(t, func(s *setScene) {
			want := s.declare("hello")
			edit(s, &want)
			warned := func() bool {
				return strings.Contains(fmt.Sprint(s.run().PlanSet(s.Context(), &s.state, want)), "may not update")
			}
			if warned() {
				s.Errorf("a role with the permission is warned of %q", risk)
			}
			s.denyUpdatesOfApplications()
			if warned() != (risk != "") {
				s.Errorf("the warning of %q is wrong", risk)
			}
			s.expect(s.run().PlanSet(s.Context(), &s.state, want), risk)
		})
	}
}

func TestANewImageNameThatCannotBeWrittenIsAWarning(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Template.Config.Images[0].Name = "quay.io/acme/{{service}}"
		s.answerRefreshes(func() {
			s.editApplication(func(app object.Object) {
				app.Child("metadata", "annotations")[updater.Prefix+updater.KeyImageList] = "app=quay.io/acme/api"
			})
		})
		s.denyUpdatesOfApplications()
		findings, err := s.apply(s.run(), &s.state, want)
		if err != nil || len(findings) != 1 || findings[0].Fails {
			s.Fatal(findings, err)
		}
		s.expect(findings, "replace acme/api with quay.io/acme/api")
	})
}

func TestAPinOfTheTemplateIsLeftToTheUpdaterByARoleThatCannotListApplications(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {})
		s.Refuse = func(_ string, kind kube.Kind, _ object.Ref) error {
			if kind == kube.Applications {
				return store.ErrForbidden
			}
			return nil
		}
		want := s.declare("hello")
		want.Template.Config.Images[0].Pin = "1.4.0"
		findings, err := s.apply(s.run(), &s.state, want)
		if err != nil || len(findings) != 1 || findings[0].Fails {
			s.Fatal(findings, err)
		}
		s.expect(findings, "left to the updater")
	})
}

func TestANewImageNameReachesTheEntriesAndKeepsTheTag(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {
			s.editApplication(func(app object.Object) {
				app.Child("metadata", "annotations")[updater.Prefix+updater.KeyImageList] = "app=quay.io/acme/api"
			})
		})
		want := s.declare("hello")
		want.Template.Config.Images[0].Name = "quay.io/acme/{{service}}"
		s.expect(s.run().PlanSet(s.Context(), &s.state, want), "api: acme/api becomes quay.io/acme/api")
		if findings, err := s.apply(s.run(), &s.state, want); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		s.expect(s.generatedSpec(), "value:quay.io/acme/api", "value:1.5.0")
	})
}

func TestARemovedPinBlockIsLiftedIfTheControllerLeavesItsFilter(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		s.answerRefreshes(func() {})
		s.Put(kube.ConfigMaps, s.parse(`{metadata: {name: argocd-cmd-params-cm, namespace: argocd},
  data: {applicationsetcontroller.policy: create-only}}`))
		before, pinned := s.Get(kube.Applications, generatedRef).Metadata().Annotations, s.declare("hello")
		pinned.Pins = []appset.Pin{{Application: "api", Tag: "1.4.0"}}
		if _, err := s.apply(s.run(), &s.state, pinned); err != nil {
			s.Fatal(err)
		}
		mode := func() appset.Mode {
			return s.run().RefreshSet(s.Context(), s.Get(kube.ApplicationSets, s.state.Ref), s.state.Declaration, false)
		}

		s.denyUpdatesOfApplications()
		s.expect(s.run().PlanSet(s.Context(), &pinned, s.state), "A removed pin block")
		findings, _ := s.apply(s.run(), &pinned, s.state)
		s.expect(findings, "api cannot be updated")
		s.expect(mode(), "unfinished")

		s.Refuse = nil
		if findings, err := s.apply(s.run(), &s.state, s.state); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		if after := s.Get(kube.Applications, generatedRef).Metadata().Annotations; !reflect.DeepEqual(after, before) {
			s.Errorf("the annotations are %v", after)
		}
		s.expect(mode(), "carry")
	})
}

func TestANewImageNameIsUnfinishedUntilTheEntriesHaveIt(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		want := s.declare("hello")
		want.Template.Config.Images[0].Name = "quay.io/acme/{{service}}"
		expectMode := func(mode string) {
			s.Helper()
			s.expect(s.run().RefreshSet(s.Context(), s.Get(kube.ApplicationSets, want.Ref), want.Declaration, false), mode)
		}
		findings, _ := s.apply(s.run(), &s.state, want)
		s.expect(findings, "controller running")
		expectMode("unfinished")

		s.answerRefreshes(func() {
			s.editApplication(func(app object.Object) {
				app.Child("metadata", "annotations")[updater.Prefix+updater.KeyImageList] = "app=quay.io/acme/api"
			})
		})
		time.Sleep(2 * time.Second)
		expectMode("unfinished")
		if findings, err := s.apply(s.run(), &want, want); err != nil || len(findings) > 0 {
			s.Fatal(findings, err)
		}
		s.expect(s.generatedSpec(), "value:quay.io/acme/api", "value:1.5.0")
		expectMode("carry")
	})
}

func TestAnApplyWaitsForTheDeletionThatAStoppedReplacementHasBegun(t *testing.T) {
	inSetScene(t, func(s *setScene) {
		set := s.Get(kube.ApplicationSets, s.state.Ref)
		appset.Release(set, nil)
		set.Child("metadata").SetString("deletionTimestamp", "2026-01-01T00:00:00Z")
		s.Put(kube.ApplicationSets, set)
		time.AfterFunc(5*time.Second, func() {
			s.editApplication(func(app object.Object) { delete(app.Child("metadata"), "ownerReferences") })
			sets, _ := s.run().Store(kube.ApplicationSets)
			_ = sets.Delete(s.Context(), s.state.Ref) // The check below fails if this does.
		})
		// The refresh lists the Applications while the old set still owns them.
		run, unfinished, want := s.run(), s.state, s.declare("hello")
		unfinished.Mode = run.RefreshSet(s.Context(), set, s.state.Declaration, false)
		want.Template.Config.WriteBack = &updater.WriteBack{Method: "git"}
		if _, err := s.apply(run, &unfinished, want); err != nil {
			s.Fatal(err)
		}
		s.expect(s.Get(kube.ApplicationSets, s.state.Ref), "entries that stay until prune_overrides")
		if set := s.Get(kube.ApplicationSets, s.state.Ref); set == nil || set.Deleting() {
			s.Errorf("the set is %v", set)
		}
	})
}
