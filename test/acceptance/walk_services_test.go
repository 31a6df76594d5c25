package acceptance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A servicesWalk is a list of services that moves between the instances of a resource, in applies that may be stopped.
type servicesWalk struct {
	*testing.T
	*rand.Rand
	ns    testenv.Namespace
	w     *testenv.Workspace
	proxy *testenv.Proxy

	services []string
	// tags holds what the updater last wrote for each service.
	tags map[string]string
	// added, renames and moves count the new services, the new names and the new addresses.
	added, renames, moves, releases int
	// createdFirst sets create_before_destroy, and lateNames leaves the names unknown at plan, for one step.
	createdFirst, lateNames bool
}

func newServicesWalk(t *testing.T, random *rand.Rand) *servicesWalk {
	t.Helper()
	k := &servicesWalk{T: t, Rand: random}
	k.ns, k.w = throughKubernetes(t)
	k.proxy, k.w.User.Kubeconfig = k.w.User.StartProxy(t)
	k.w.Provider(t, `checks = "off"`)
	k.services, k.tags = releaseServices(t, k.ns, k.w, 4)
	return k
}

func (k *servicesWalk) suffix() string { return strings.Repeat("x", k.renames%3) }

// writeConfig alternates between count and for_each with each new address.
func (k *servicesWalk) writeConfig() {
	suffix := k.suffix()
	if k.lateNames {
		suffix = "${terraform_data.suffix.output}"
	}
	config := countedServices(k.services, suffix)
	if k.moves%2 == 1 {
		config = keyedServices(k.services, suffix)
	}
	config = strings.Replace(config, "image_updater {", fmt.Sprintf("lifecycle {\ncreate_before_destroy = %t\n}\nimage_updater {", k.createdFirst), 1)
	k.w.Config(k, config+fmt.Sprintf("resource \"terraform_data\" \"suffix\" {\ninput = %q\n}\n", k.suffix()))
}

// address returns that of the resource of a service.
func (k *servicesWalk) address(at int) string {
	if k.moves%2 == 1 {
		return fmt.Sprintf("argoimage_application.keyed[%q]", k.services[at])
	}
	return fmt.Sprintf("argoimage_application.service[%d]", at)
}

// change makes one random change. It returns its name, and any arguments that it needs for the apply.
func (k *servicesWalk) change() (string, []string) {
	at := k.IntN(len(k.services))
	k.createdFirst, k.lateNames = false, false
	switch choice := k.IntN(11); {
	case choice < 2 && len(k.services) < 7:
		k.added++
		k.services = slices.Insert(k.services, at, fmt.Sprint("new", k.added, "-app"))
		return "add", nil
	case choice < 3 && len(k.services) > 2:
		k.services = slices.Delete(k.services, at, at+1)
		return "remove", nil
	case choice < 4:
		k.Shuffle(len(k.services), func(i, j int) { k.services[i], k.services[j] = k.services[j], k.services[i] })
		return "shuffle", nil
	case choice == 4:
		k.moves++
		return "move", nil
	case choice == 5:
		k.renames++
		return "rename", nil
	case choice == 6:
		return "replace", []string{"-replace=" + k.address(at)}
	case choice < 9:
		k.moves++
		k.renames++
		return "move and rename", nil
	}
	k.renames++
	k.createdFirst, k.lateNames = k.IntN(2) == 0, k.IntN(2) == 0
	name := fmt.Sprintf("rename, created first: %t, late names: %t", k.createdFirst, k.lateNames)
	if k.IntN(2) == 0 {
		return "replace and " + name, []string{"-replace=" + k.address(at)}
	}
	k.w.Must(k, "taint", k.address(at))
	return "taint and " + name, nil
}

func (k *servicesWalk) step(n int) {
	for _, service := range k.services {
		if k.IntN(2) == 0 {
			k.releases++
			k.tags[service] = fmt.Sprintf("2.%d.0", k.releases)
			k.ns.StandIn(k, service+k.suffix(), testenv.Update{Image: "registry.invalid/acme/" + service, Tool: testenv.Helm, Tag: k.tags[service]})
		}
	}
	change, arguments := k.change()
	k.writeConfig()
	signal := []syscall.Signal{0, syscall.SIGINT, syscall.SIGKILL}[k.IntN(3)]
	// In these changes a create may finish before the first delete.
	if forgetsFinishedCreates(k.w, signal) && (k.createdFirst || change == "move and rename") {
		signal = syscall.SIGINT
	}
	k.Logf("step %d: %s, signal %d, to %v%s", n, change, signal, k.services, k.suffix())
	if signal != 0 {
		stopApply(k.T, k.w, k.proxy, signal, 1+k.Int32N(2), arguments...)
	} else {
		k.w.Try(k, "apply", arguments...)
	}
	converge(k.T, k.w)

	want, got := map[string]string{}, map[string]string{}
	for _, service := range k.services {
		want[service+k.suffix()] = k.tags[service]
	}
	for _, app := range k.ns.List(k, "Application") {
		got[app.Ref().Name] = tagInSpec(app)
	}
	expectEqual(k.T, fmt.Sprintf("the tags after step %d (%s, signal %d)", n, change, signal), want, got)
	if k.Failed() {
		k.FailNow()
	}
}
