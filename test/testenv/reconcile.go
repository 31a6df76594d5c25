package testenv

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Reconcile stands in for Argo CD, for an Application in Argo CD's namespace whose sources are all in this repository.
// It renders them with the real Helm and Kustomize, and sets the status that a sync would end in.
// It returns the image of each container by the container's name, or nil if the sources cannot be rendered.
func (r *Repository) Reconcile(t T, app object.Object) map[string]string {
	t.Helper()
	images := map[string]string{}
	var types []string
	for _, source := range sourcesOf(app) {
		tool, manifests, err := r.render(t, app.Ref().Name, source.Clone())
		if err != nil {
			// The Pods of the last sync keep running.
			app.Ensure("status", "sync").SetString("status", "Unknown")
			condition := object.Object{"type": "ComparisonError", "message": err.Error()}
			app.Child("status").SetChildren("conditions", []object.Object{condition})
			return nil
		}
		types = append(types, tool)
		for _, workload := range ParseYAML(t, manifests) {
			for _, container := range workload.Child("spec", "template", "spec").Children("containers") {
				images[container.GetString("name")] = container.GetString("image")
			}
		}
	}
	status := syncedStatus(app.Clone().Child("spec"), types, strings.TrimSpace(r.Git(t, "rev-parse", "main")))
	status.Ensure("summary").SetStrings("images", slices.Compact(slices.Sorted(maps.Values(images))))
	app.SetChild("status", status)
	return images
}

// syncedStatus returns the status of an Application that is Healthy, and Synced to a revision.
func syncedStatus(spec object.Object, types []string, revision string) object.Object {
	status := object.Object{}
	status.Ensure("health").SetString("status", "Healthy")
	status.Ensure("sync").SetString("status", "Synced")
	comparedTo := status.Ensure("sync", "comparedTo")
	comparedTo["destination"] = spec["destination"]
	if spec["sources"] == nil {
		comparedTo["source"] = spec["source"]
		status.SetString("sourceType", types[0])
		status.Child("sync").SetString("revision", revision)
	} else {
		comparedTo["sources"] = spec["sources"]
		status.SetStrings("sourceTypes", types)
		status.Child("sync").SetStrings("revisions", slices.Repeat([]string{revision}, len(types)))
	}
	return status
}

// render returns a source's type and its manifests. A source that only has values for others has neither.
func (r *Repository) render(t T, appName string, source object.Object) (tool, manifests string, err error) {
	if source.GetString("path") == "" {
		return "", "", nil
	}
	dir := filepath.Join(r.dir, source.GetString("path"))
	overrides, err := os.ReadFile(filepath.Join(dir, ".argocd-source-"+appName+".yaml"))
	if err == nil {
		patch := ParseYAML(t, string(overrides))[0]
		for block := range patch {
			maps.Copy(source.Ensure(block), patch.Child(block))
		}
	}
	_, noChart := os.Stat(filepath.Join(dir, "Chart.yaml"))
	switch {
	case source["helm"] != nil && source["kustomize"] != nil:
		return "", "", errors.New("multiple application sources defined: Kustomize,Helm")
	case source["helm"] != nil, source["kustomize"] == nil && noChart == nil:
		manifests, err = r.renderHelm(t, dir, appName, source.Child("helm"))
		return Helm, manifests, err
	}
	manifests, err = renderKustomize(t, dir, source.Child("kustomize"))
	return Kustomize, manifests, err
}

func (r *Repository) renderHelm(t T, dir, release string, settings object.Object) (string, error) {
	args := []string{"template", release, "."}
	for _, file := range settings.GetStrings("valueFiles") {
		if strings.HasPrefix(file, "$") {
			_, fromRoot, _ := strings.Cut(file, "/")
			file = filepath.Join(r.dir, fromRoot)
		}
		args = append(args, "--values", file)
	}
	for _, parameter := range settings.Children("parameters") {
		flag := "--set"
		if parameter["forceString"] == true {
			flag = "--set-string"
		}
		args = append(args, flag, parameter.GetString("name")+"="+parameter.GetString("value"))
	}
	return runTool(t, helm, dir, args...)
}

// renderKustomize edits a copy of the directory, which must not refer to files outside itself.
func renderKustomize(t T, original string, settings object.Object) (string, error) {
	dir := TempDir(t)
	Must(t, os.CopyFS(dir, os.DirFS(original)))
	images := settings.GetStrings("images")
	if len(images) > 0 {
		_, err := runTool(t, kustomize, dir, append([]string{"edit", "set", "image"}, images...)...)
		if err != nil {
			return "", err
		}
	}
	return runTool(t, kustomize, dir, "build")
}

func runTool(t T, tool Program, dir string, args ...string) (string, error) {
	cmd := exec.Command(tool.Path(t), args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, cleanEnv(TempDir(t)), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("`%s %s` failed: %s", tool.Name, args[0], stderr.String())
	}
	return string(output), nil
}
