package provider

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// BenchmarkPlanOfLargeValues makes the calls of a plan with no changes, for one Application with 500 kB of values.
func BenchmarkPlanOfLargeValues(b *testing.B) {
	var asYAML []byte
	for i := 0; len(asYAML) < 500_000; i++ {
		asYAML = fmt.Appendf(asYAML, "service-%d:\n  enabled: true\n  replicas: 3\n  hosts: [a.example.com, b.example.com]\n", i)
	}
	asJSON, err := yaml.YAMLToJSON(asYAML)
	testenv.Must(b, err)
	b.Run("yaml", func(b *testing.B) { benchmarkPlan(b, string(asYAML)) })
	b.Run("json", func(b *testing.B) { benchmarkPlan(b, string(asJSON)) })
}

func benchmarkPlan(b *testing.B, values string) {
	const padding = "          "
	c := newCLI(b, NewServer("test"), "argoimage_application", sharedCluster(b).Namespace(b), "warn")
	configJSON := fmt.Appendf(nil, `{"name": "app", "destination": [{"name": "in-cluster"}], "source": [
		{"repo_url": "https://git.invalid/deploy.git", "helm": [{"values_object": %q}]}]}`, values+padding)
	state := c.create(c.open(configJSON).State)
	if state.failed() {
		b.Fatalf("%+v", state.Diagnostics[0])
	}
	stored := stateJSON(state.State)
	b.SetBytes(int64(len(values)))

	for round := 1; b.Loop(); round++ {
		// Each round has other spaces at the end of the values, which are then not in the cache, as in a new process.
		b.StopTimer()
		c.startRun()
		longer := []byte(padding + strings.Repeat(" ", round))
		config := c.open(bytes.Replace(configJSON, []byte(padding), longer, 1)).State
		stored := bytes.Replace(stored, []byte(padding), longer, 1)
		b.StartTimer()

		c.validate(config)
		state.State = c.open(stored).State
		c.plan(config, c.read(state))
	}
}
