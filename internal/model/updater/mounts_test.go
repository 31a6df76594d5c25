package updater

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestTheCertificatesOfGitServersAreThoseThatThePodMounts(t *testing.T) {
	const (
		usual     = "volumeMounts: [{name: v, mountPath: /app/config/tls/}]"
		configMap = "configMap: {name: certs}"
		mounted   = "updater/certs git.example.com"
	)
	for name, tc := range map[string]struct{ container, volume, want string }{
		"nothing is mounted":        {"", configMap, "none"},
		"the ConfigMap":             {usual, configMap, mounted},
		"a directory of its own":    {"env: [{name: ARGOCD_TLS_DATA_PATH, value: /tls}], volumeMounts: [{name: v, mountPath: /tls}]", configMap, mounted},
		"a directory it never sees": {"volumeMounts: [{name: v, mountPath: /tls}]", configMap, "none"},
		"the directory above":       {"volumeMounts: [{name: v, mountPath: /app/config}]", configMap, "none"},
		"one file":                  {"volumeMounts: [{name: v, mountPath: /app/config/tls/git.example.com, subPath: ca}]", configMap, "updater/certs ca"},
		"an item":                   {usual, "configMap: {name: certs, items: [{key: ca, path: git.example.com}]}", "updater/certs ca"},
		"the webhook's keys":        {usual, "secret: {secretName: any, items: [{key: tls.crt, path: tls.crt}]}", "none"},
		"the webhook's Secret":      {usual, "secret: {secretName: argocd-image-updater-tls}", "none"},
		"both in one projection":    {usual, "projected: {sources: [{secret: {name: argocd-image-updater-tls}}, {" + configMap + "}]}", mounted},
		"another Secret":            {usual, "secret: {secretName: authorities}", "unknown"},
		"files of an init step":     {usual, "emptyDir: {}", "unknown"},
		"the system's authorities":  {"volumeMounts: [{name: v, mountPath: /etc/ssl/certs}]", configMap, "unknown"},
		"a variable of git":         {"env: [{name: GIT_SSL_CAINFO, value: /ca}]", configMap, "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			var o object.Object
			if err := yaml.Unmarshal([]byte("{metadata: {namespace: updater}, spec: {template: {spec: {volumes: [{name: v, "+tc.volume+
				"}], containers: [{image: argocd-image-updater, "+tc.container+"}]}}}}"), &o); err != nil {
				t.Fatal(err)
			}
			deployment, _ := ParseDeployment(o)
			file, known := deployment.GitCertificates("git.example.com", nil)
			got := file.ConfigMap.String() + " " + file.Key
			if !known {
				got = "unknown"
			} else if file.Key == "" {
				got = "none"
			}
			expect(t, got, tc.want)
		})
	}
}
