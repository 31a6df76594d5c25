package application

import "github.com/argoimage/terraform-provider-argoimage/internal/updater"

// A Restatement is an override, and the starting value that a new declaration gives it in vain.
type Restatement struct {
	Override
	Declared string
}

// Restated returns the starting values that want adds or edits, and that an Apply would not write because the updater holds their entries.
func (o Owner) Restated(want Declaration) []Restatement {
	kept, _, _ := o.Carry(want)
	priors, sources, priorOf := sourcesOf(o.Prior.Spec), sourcesOf(want.Spec), pairSources(want.Spec, o.Prior.Spec)
	var restated []Restatement
	for _, held := range kept {
		live := written(held.Tool, updater.Entry{Name: held.Name, Value: held.Value})
		declared, earlier := entriesOf(sources[held.Source], held.Tool), entriesOf(at(priors, priorOf[held.Source]), held.Tool)
		d := declared.starting(live)
		if held.Claim != Presumed && d != none && declared[d].Value != held.Value && declared[d].Value != at(earlier, earlier.starting(live)).Value {
			restated = append(restated, Restatement{held, declared[d].Value})
		}
	}
	return restated
}
