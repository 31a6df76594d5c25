package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// startMutatingWebhook has the API server apply the current JSON patch to each write of an Application in a namespace.
func startMutatingWebhook(t *testing.T, ns testenv.Namespace, patch *atomic.Pointer[string]) {
	t.Helper()
	var called atomic.Bool
	certificate := testenv.NewCertificate(t)
	server := certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if patch.Load() != nil {
			review.Response.Patch, review.Response.PatchType = []byte(*patch.Load()), new(admissionv1.PatchTypeJSONPatch)
		}
		called.Store(true)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The API server reports a broken reply.
	}))
	caBundle, err := json.Marshal([]byte(testenv.ReadFile(t, certificate.File)))
	testenv.Must(t, err)
	configuration := testenv.ParseYAML(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: mutate.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [argoproj.io], apiVersions: ["*"], resources: [applications], operations: [CREATE, UPDATE]}]`,
		ns.Name, server.URL, caBundle))[0]
	status, reply := ns.Cluster.Do(t, http.MethodPost, "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", configuration)
	if status != http.StatusCreated {
		t.Fatalf("%d %s", status, reply)
	}
	ns.Create(t, `{kind: Application, metadata: {name: probe}, spec: {project: default, destination: {}}}`)
	testenv.Eventually(t, "the API server to call the webhook", func() bool {
		ns.Update(t, "Application", "probe", func(object.Object) {})
		return called.Load()
	})
}

func TestAnApplyNamesWhatAWebhookChanged(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	var patch atomic.Pointer[string]
	startMutatingWebhook(t, ns, &patch)
	configure := func(team, jsonPatch string) {
		patch.Store(&jsonPatch)
		arguments := fmt.Sprintf("name = \"app\"\nproject = %[1]q\nlabels = { team = %[1]q }", team)
		w.Config(t, applicationBlock("app", "multi", arguments, wiringBlock(serviceImage, `pin = "1.2.0"`)))
	}

	configure("a", `[{"op": "remove", "path": "/metadata/annotations"}, {"op": "replace", "path": "/metadata/labels/team", "value": "x"},
		{"op": "remove", "path": "/spec/sources/1/helm/parameters"}]`)
	w.Apply(t).Expect(t, `did not store the annotation "`+updaterKey+`app.allow-tags"`, updaterKey+"image-list",
		`the helm entry "image.tag"`, `changed the value of the label "team"`, "webhook")

	configure("b", `[{"op": "replace", "path": "/spec/project", "value": "other"},
		{"op": "replace", "path": "/spec/sources/1/repoURL", "value": "https://mirror.invalid/deploy.git"}]`)
	result := w.Fails(t, "apply", "changed the value of spec.project, spec.sources[1].repoURL", "webhook")
	result.Refute(t, "did not store", "older Argo CD")

	configure("c", `[{"op": "remove", "path": "/spec/destination/namespace"}]`)
	w.Fails(t, "apply", "did not store spec.destination.namespace", "webhook").Refute(t, "changed the value")
}
