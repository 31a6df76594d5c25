package acceptance

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	sshhosts "golang.org/x/crypto/ssh/knownhosts"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func hostKey(seed byte) string {
	key, _ := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func knownHostsFile(t *testing.T, ns testenv.Namespace) string {
	t.Helper()
	return ns.Get(t, "ConfigMap", credentials.KnownHostsConfigMap).Child("data").GetString(credentials.KnownHostsKey)
}

func knownHost(label, host string, keys ...string) string {
	var list strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&list, "%q, ", key)
	}
	return fmt.Sprintf("resource \"argoimage_known_host\" %q {\n  host = %q\n  keys = [%s]\n}\n", label, host, &list)
}

func TestKnownHostsEditOnlyTheirOwnLines(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	original := fmt.Sprintf("# Ours.\r\n\r\ngithub.com %s\r\n*.test %[1]s", hostKey(0))
	ns.Create(t, fmt.Sprintf(`
kind: ConfigMap
metadata: {name: %s, annotations: {meta.helm.sh/release-name: argocd}}
data: {%s: %q, other: kept}`, credentials.KnownHostsConfigMap, credentials.KnownHostsKey, original))
	w := ns.Workspace(t)
	w.User = userWithRoles(t, ns, "role-known-hosts.yaml")
	w.Provider(t, "")
	many := fmt.Sprintf(`resource "argoimage_known_host" "many" {
  count = 12
  host  = "git-${count.index}.test"
  keys  = [%q]
}
`, hostKey(1))
	scanned := fmt.Sprintf("# git.test:2222 SSH-2.0\r\n[git.test]:2222 %s\r\n[git.test]:2222 %s\r\n", hostKey(1), hostKey(2))
	w.Config(t, many+knownHost("port", "git.test:2222", scanned))
	expectFindings(t, w.Apply(t), "warning known-hosts-reverted")
	file := knownHostsFile(t, ns)
	if !strings.HasPrefix(file, original+"\r\n") || strings.Count(file, "\r\n") != 3+14 {
		t.Fatalf("after parallel creates:\n%q", file)
	}

	w.Config(t, many+knownHost("port", " [Git.Test]:2222\n", hostKey(2)+" a comment", hostKey(1)))
	w.NoChanges(t)

	// Another writer adds a key, which is drift, while the configuration replaces one.
	ns.Update(t, "ConfigMap", credentials.KnownHostsConfigMap, func(configMap object.Object) {
		configMap.Child("data").SetString(credentials.KnownHostsKey, file+"\r\n[git.test]:2222 "+hostKey(4))
	})
	w.Config(t, many+knownHost("port", "git.test:2222", hostKey(2), hostKey(3)))
	w.Apply(t).Expect(t, "0 added, 1 changed")
	got := credentials.FindKnownHost(knownHostsFile(t, ns), "[git.test]:2222").Keys
	if !slices.Equal(got, slices.Sorted(slices.Values([]string{hostKey(2), hostKey(3)}))) {
		t.Errorf("after the update, the host has the keys %q", got)
	}

	w.Destroy(t)
	data := ns.Get(t, "ConfigMap", credentials.KnownHostsConfigMap).Child("data")
	if data.GetString(credentials.KnownHostsKey) != original || data.GetString("other") != "kept" {
		t.Errorf("after the destroy: %q", data)
	}
	expectEveryRuleUsed(t, w.User, "role-known-hosts.yaml")
}

func TestKnownHostsImportToACleanPlan(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Config(t, knownHost("first", "first.test", hostKey(0)))
	w.Apply(t)
	if labels := ns.Get(t, "ConfigMap", credentials.KnownHostsConfigMap).Metadata().Labels; labels["app.kubernetes.io/part-of"] != "argocd" {
		t.Errorf("Argo CD would not read a new ConfigMap with the labels %q", labels)
	}
	ns.Update(t, "ConfigMap", credentials.KnownHostsConfigMap, func(configMap object.Object) {
		configMap.Child("data").SetString(credentials.KnownHostsKey, fmt.Sprintf("first.test %s\nshared.test,10.0.0.1 %[1]s note\n%s %s\n",
			hostKey(0), sshhosts.HashHostname("[hashed.test]:2222"), hostKey(1)))
	})

	w.Write(t, "more.tf", knownHost("taken", "hashed.test:2222", hostKey(2)))
	w.Fails(t, "apply", "It exists already", `id = "[hashed.test]:2222"`)
	w.Write(t, "more.tf", knownHost("wrong_port", "git.test", "[git.test]:2222 "+hostKey(1))+
		knownHost("url", "ssh://git@git.test/a.git", hostKey(1))+knownHost("empty", "git.test"))
	w.Fails(t, "validate", "but the host is git.test", "no scheme, user or path", "There is no key")

	w.Write(t, "more.tf", importsByAddress(map[string]string{
		"argoimage_known_host.shared": "shared.test",
		"argoimage_known_host.hashed": ns.Name + "/hashed.test:2222",
	}))
	applyGeneratedImports(t, w)
	w.Destroy(t)
	if got, want := knownHostsFile(t, ns), "10.0.0.1 "+hostKey(0)+" note\n"; got != want {
		t.Errorf("after the destroy: %q, want %q", got, want)
	}
}
