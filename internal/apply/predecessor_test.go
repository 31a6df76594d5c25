package apply

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// declareChart returns an Application of the service api, with a helm block.
func declareChart(name string, helm object.Object) DeclaredApplication {
	app := declareService(name, "api")
	app.Spec.Children("sources")[0].SetChild("helm", helm)
	return app
}

func TestAnApplicationThatStaysGivesItsTagOnlyToItsOwnRelease(t *testing.T) {
	onBranch := func(name string) DeclaredApplication {
		app := declareChart(name, object.Object{"releaseName": "api"})
		app.Spec.Children("sources")[0].SetString("targetRevision", name)
		app.Spec.SetChild("destination", object.Object{"name": "in-cluster"})
		return app
	}
	for name, tc := range map[string]struct {
		old, newcomer DeclaredApplication
		want          string
	}{
		"blue and green": {
			declareChart("old", object.Object{"releaseName": "blue"}), declareChart("new", object.Object{"releaseName": "green"}), "git",
		},
		"a canary": {declareChart("old", object.Object{}), declareChart("new", object.Object{"releaseName": "canary"}), "git"},
		"one release name in two namespaces": {
			declareChart("old", object.Object{"releaseName": "api", "namespace": "staging"}),
			declareChart("new", object.Object{"releaseName": "api", "namespace": "prod"}), "git",
		},
		"two branches that choose their own namespaces": {onBranch("old"), onBranch("new"), "git"},
		"the same release with new values": {
			declareChart("old", object.Object{}), declareChart("new", object.Object{"releaseName": "old", "values": "new"}), "1.4.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				f.running(tc.old, "1.4.0")
				f.must(f.create(f.newRun(), tc.newcomer))
				f.expect("new", tc.want)
			})
		})
	}
}

func TestTheSavedTagOfATenantThatHasLeftIsNotForTheNextTenant(t *testing.T) {
	otherProject := declareRelease("new", "new")
	otherProject.Spec.SetString("project", "other")
	for name, tc := range map[string]struct {
		newcomer DeclaredApplication
		want     string
	}{
		"another release and other values": {declareChart("new", object.Object{"releaseName": "new", "values": "new"}), "git"},
		"another project":                  {otherProject, "git"},
		"only another release":             {declareChart("new", object.Object{"releaseName": "new", "values": "old"}), "1.4.0"},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				f.delete(f.newRun(), f.running(declareRelease("old", "old"), "1.4.0"))
				f.must(f.create(f.newRun(), tc.newcomer))
				f.expect("new", tc.want)
			})
		})
	}
}

func TestASavedKustomizeImageIsOnlyForTheSamePrefix(t *testing.T) {
	overlay := func(name, prefix string) DeclaredApplication {
		app := declareService(name, "api")
		app.Spec.Children("sources")[0].SetChild("kustomize", object.Object{"namePrefix": prefix})
		return app
	}
	inFleet(t, func(f *fleet) {
		old := overlay("old", "a-")
		f.must(f.create(f.newRun(), old))
		live := f.Get(kube.Applications, old.Ref)
		application.SetEntry(live, 0, updater.Kustomize, updater.Entry{Name: "acme/api", Value: "acme/api:1.4.0"})
		f.Put(kube.Applications, live)
		f.delete(f.newRun(), Deletion{Ref: old.Ref, Ownership: application.Ownership{Prior: old.Declaration}})

		f.expectSaid("the same prefix", f.newRun().PreviewCreate(f.Context(), overlay("new", "a-"), nil).Findings, "1.4.0")
		if findings := f.newRun().PreviewCreate(f.Context(), overlay("new", "b-"), nil).Findings; len(findings) > 0 {
			f.Errorf("with another prefix, the plan says %+v", findings)
		}
	})
}

func TestTenantsOfOneImageKeepTheirOwnTagsUnderNewKeysInAnyOrder(t *testing.T) {
	tenant := func(name, values string) DeclaredApplication {
		return declareChart(name, object.Object{"releaseName": name, "values": values})
	}
	// A capital letter is the delete of a tenant, and a small one the create of its successor.
	for _, order := range []string{"ABab", "abAB", "BaAb", "aBAb", "aBbA", "bAaB"} {
		t.Run(order, func(t *testing.T) {
			inFleet(t, func(f *fleet) {
				old := map[rune]Deletion{'A': f.running(tenant("old-a", "a"), "1.4.0"), 'B': f.running(tenant("old-b", "b"), "1.4.0")}
				f.release("old-b", "1.5.0")
				run := f.newRun()
				for _, step := range order {
					if deletion, found := old[step]; found {
						f.delete(run, deletion)
					} else {
						f.must(f.create(run, tenant(string(step), string(step))))
					}
				}
				f.expect("a", "1.4.0")
				f.expect("b", "1.5.0")
			})
		})
	}
}

func TestACopyThatNothingTracksDoesNotGetTheTagOfAnApplicationThatStays(t *testing.T) {
	inFleet(t, func(f *fleet) {
		tracker, err := object.Parse([]byte(`{"metadata": {"namespace": "argocd", "name": "staging"}, "spec": {"applicationRefs":
			[{"namePattern": "staging", "images": [{"alias": "app", "imageName": "acme/api"}]}]}}`))
		f.must(err)
		f.Put(kube.ImageUpdaters, tracker)
		staging, prod := declareRelease("staging", "same"), declareRelease("prod", "same")
		staging.Config, prod.Config = nil, nil
		f.running(staging, "2.0.0")
		f.must(f.create(f.newRun(), prod))
		f.expect("prod", "git")
	})
}

func TestAServiceMayGoWhileAnUntrackedOneOfTheSameChartComes(t *testing.T) {
	inFleet(t, func(f *fleet) {
		billing, redis, run := declareRelease("billing", "billing"), declareRelease("redis", "redis"), f.newRun()
		billing.Config.WriteBack, redis.Config = &updater.WriteBack{Method: updater.MethodGit}, nil
		findings := run.PreviewCreate(f.Context(), redis, nil).Findings
		deletion := Deletion{Ref: billing.Ref, Ownership: application.Ownership{Prior: billing.Declaration}}
		findings = append(findings, run.PreviewDelete(f.Context(), deletion)...)
		if len(findings) > 0 {
			f.Errorf("the plan says %+v", findings)
		}
	})
}

func TestATaintedApplicationIsNotDeletedForANameThatAnotherToolHas(t *testing.T) {
	inFleet(t, func(f *fleet) {
		old, taken := f.running(declareService("old", "api"), "1.4.0"), kube.Applications.New(refOf("taken"))
		taken.Child("metadata").SetChildren("managedFields", []object.Object{{"manager": "kubectl"}})
		f.Put(kube.Applications, taken)
		old.Successor = &Successor{ID: taken.Ref().String(), Place: old.Ownership.Prior.Place()}
		findings, err := f.newRun().DeleteApplication(f.Context(), old)
		f.must(err)
		f.expectRefusal(findings, "Another tool")
		f.expect("old", "1.4.0")
	})
}

// The services share a chart and a namespace, and each gets a new name and address.
func TestPlanningNewAddressesDoesNotCompareEachServiceWithEveryOther(t *testing.T) {
	allocations := func(services int) (count float64) {
		inFleet(t, func(f *fleet) {
			declare := func(prefix string, i int) DeclaredApplication {
				app := declareRelease(fmt.Sprint(prefix, i), fmt.Sprint(i))
				app.Config.Images[0].Name = fmt.Sprint("acme/service", i)
				return app
			}
			for i := range services {
				f.running(declare("old", i), "1.4.0")
			}
			count = testing.AllocsPerRun(1, func() {
				run := f.newRun()
				for i := range services {
					run.PreviewCreate(f.Context(), declare("new", i), nil)
					old := declare("old", i)
					run.PreviewDelete(f.Context(), Deletion{Ref: old.Ref, Ownership: application.Ownership{Prior: old.Declaration}})
				}
			})
		})
		return count
	}
	if few, many := allocations(10), allocations(40); many > 6*few {
		t.Errorf("10 services take %.0f allocations, and 40 take %.0f", few, many)
	}
}
