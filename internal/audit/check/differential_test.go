package check

import (
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// In these cases the findings once disagreed with what the real updater does.

// severityOf returns the severity with which a scene raises a code, or "" if it does not.
func severityOf(t *testing.T, s scene, code finding.Code) finding.Severity {
	findings := s.findings(t)
	index := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Code == code })
	if index < 0 {
		return ""
	}
	return findings[index].Severity
}

func TestSettingsOfAnotherToolDoNotMoveAnImageToAnotherSource(t *testing.T) {
	sources := func(first, second string) string {
		return "sources: [{repoURL: '" + repo + "', path: api, " + first + "}, {repoURL: '" + repo + "', path: b, " + second + "}]"
	}
	kustomizeFirst := scene{spec: sources("kustomize: {namePrefix: a}", ""), keys: helmKeys}
	kustomizeFirst.status = "sourceTypes: [Kustomize, Helm]"
	helmFirst := scene{spec: sources(helm, ""), keys: "app.kustomize.image-name: api"}
	helmFirst.status = "sourceTypes: [Helm, Kustomize]"
	for name, tc := range map[string]struct {
		scene scene
		files func(*Facts)
		want  finding.Severity
	}{
		"the kustomization has the image": {kustomizeFirst, withFiles(kustomizeFiles), ""},
		"the kustomization lacks it":      {kustomizeFirst, withFiles(kustomizeFiles, files{"base/pod.yaml": "kind: Service"}), finding.Error},
		"the chart has the image":         {helmFirst, withFiles(chartFiles), ""},
		"the chart lacks it":              {helmFirst, withFiles(chartFiles, files{"api/values.yaml": "image: {name: other}"}), finding.Error},
	} {
		got := severityOf(t, tc.scene.with(scene{edit: tc.files}), finding.WrongSource)
		if got != tc.want {
			t.Errorf("%s: wrong-source has the severity %q, want %q", name, got, tc.want)
		}
	}
}

func TestAForcedImageThatLeftItsPlaceholderBehindIsReported(t *testing.T) {
	for running, want := range map[string]finding.Severity{"api-image": finding.Error, "nginx:1.27": finding.Error, image + ":1.1.0": ""} {
		s := scene{
			keys: "app.force-update: 'true'", source: "kustomize: {images: ['" + image + ":1.1.0']}", status: synced(running),
			edit: withFiles(kustomizeFiles, files{"base/pod.yaml": deploymentOf("api", running)}),
		}
		got := severityOf(t, s, finding.KustomizeNameMismatch)
		if got != want {
			t.Errorf("with %s running, kustomize-name-mismatch has the severity %q, want %q", running, got, want)
		}
	}
}

func TestAnotherApplicationsFailureIsNotBlamedOnThisOne(t *testing.T) {
	for name, tc := range map[string]struct {
		reason, running string
		want            finding.Severity
	}{
		"up to date":           {"PartialErrors", "1.1.0", ""},
		"behind":               {"PartialErrors", "1.0.0", finding.Warning},
		"a whole cycle failed": {"ReconcileError", "1.1.0", finding.Error},
	} {
		upToDate := rollout{tags: "1.0.0 1.1.0", written: tc.running, running: tc.running}
		s := upToDate.scene().with(reporting("type: Error, status: 'True', observedGeneration: 2, reason: " + tc.reason))
		s.edit = func(f *Facts) {
			upToDate.addFacts(f)
			f.Installation, f.Audit = &Installation{}, true
		}
		got := severityOf(t, s, finding.UpdaterReportsError)
		if got != tc.want {
			t.Errorf("%s: got the severity %q, want %q", name, got, tc.want)
		}
	}
}

func TestKustomizeSettingsOnAChartAreOnlyAWarningWhereTheDefaultWorks(t *testing.T) {
	for values, want := range map[string]finding.Severity{"image": finding.Warning, "api": finding.Error} {
		s := scene{
			keys: "app.kustomize.image-name: api", source: helm,
			edit: withFiles(chartFiles, files{"api/values.yaml": values + ": {repository: " + image + ", tag: 1.0.0}"}),
		}
		got := severityOf(t, s, finding.TargetTypeMismatch)
		if got != want {
			t.Errorf("with the image under %s, got the severity %q, want %q", values, got, want)
		}
	}
}
