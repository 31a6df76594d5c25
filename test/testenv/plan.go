package testenv

import (
	"encoding/json"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Plan is a saved plan. Its ExitCode is 0 if it is empty, and otherwise 2.
type Plan struct {
	Result
	// File can be given to Apply.
	File string

	workspace *Workspace
}

// Plan saves a plan, and fails t if planning fails.
func (w *Workspace) Plan(t T, args ...string) Plan {
	t.Helper()
	file := uniqueName("plan")
	result := w.Try(t, "plan", append([]string{"-detailed-exitcode", "-out", file}, args...)...)
	if result.ExitCode != 0 && result.ExitCode != 2 {
		t.Fatalf("%s", result)
	}
	return Plan{result, file, w}
}

// NoChanges plans, and fails t with the difference unless the plan is empty.
func (w *Workspace) NoChanges(t T, args ...string) Result {
	t.Helper()
	plan := w.Plan(t, args...)
	if plan.ExitCode != 0 {
		t.Fatalf("want no changes, but:\n%s", plan.Show(t).Stdout)
	}
	return plan.Result
}

// Show renders the plan for a person.
func (p Plan) Show(t T) Result {
	t.Helper()
	return p.workspace.Must(t, "show", p.File)
}

// JSON returns the plan in the CLI's JSON format.
func (p Plan) JSON(t T) object.Object {
	t.Helper()
	return parse(t, []byte(p.workspace.Must(t, "show", "-json", p.File).Stdout))
}

// StateFile is the name of a workspace's state.
const StateFile = "terraform.tfstate"

// State returns the attributes of every resource and data source in the state, by address.
func (w *Workspace) State(t T) map[string]object.Object {
	t.Helper()
	instances := map[string]object.Object{}
	for _, resource := range parse(t, []byte(w.Read(t, StateFile))).Children("resources") {
		address := resource.GetString("type") + "." + resource.GetString("name")
		if resource.GetString("mode") == "data" {
			address = "data." + address
		}
		if module := resource.GetString("module"); module != "" {
			address = module + "." + address
		}
		for _, instance := range resource.Children("instances") {
			index := ""
			if key, indexed := instance["index_key"]; indexed {
				index = fmt.Sprintf("[%#v]", key)
			}
			instances[address+index] = instance.Child("attributes")
		}
	}
	return instances
}

// Output decodes an output of the last apply into the value that target points to.
func (w *Workspace) Output(t T, name string, target any) {
	t.Helper()
	var state struct {
		Outputs map[string]struct{ Value json.RawMessage }
	}
	Must(t, json.Unmarshal([]byte(w.Read(t, StateFile)), &state))
	output, found := state.Outputs[name]
	if !found {
		t.Fatalf("the output %q is null or missing", name)
	}
	Must(t, json.Unmarshal(output.Value, target))
}
