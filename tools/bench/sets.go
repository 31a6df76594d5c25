package main

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// benchmarkSets times the create and the plan of ApplicationSets, each of which lists five services.
func benchmarkSets(t testenv.T, size int) {
	fleet := testenv.NewFleet(t, size)
	var runs []*run
	for _, c := range chosenContenders(t, size) {
		if c.set == "" {
			continue
		}
		r := newRun(t, c, fleet)
		if !c.throughArgoCD {
			r.namespace.Cluster.InstallCRD(t, testenv.ArgoCDCRD(t, testenv.ArgoCD34, "applicationset"))
		}
		runs = append(runs, r)
	}
	configure := func(r *run, _ int) { r.workspace.Config(t, fleet.Locals()+setElements+r.set) }
	measurePhase(t, runs, create, 1, configure, "apply", "-auto-approve")
	measurePhase(t, runs, plan, *rounds, configure, "plan", "-detailed-exitcode")
	report(t, fmt.Sprintf("%d ApplicationSets", size), runs)
}

const setElements = `
locals {
  elements = [for i in range(5) : { number = tostring(i) }]
}
`

const ourSet = `
resource "argoimage_application_set" "fleet" {
  for_each    = local.names
  name        = each.key
  go_template = true
  generator {
    list {
      elements = jsonencode(local.elements)
    }
  }
  template {
    name = "${each.key}-{{ .number }}"
` + testenv.FleetArguments + `
  }
}
`

const argoCDSet = `
resource "argocd_application_set" "fleet" {
  for_each = local.names
  metadata {
    name      = each.key
    namespace = "argocd"
  }
  spec {
    go_template = true
    generator {
      list {
        elements = local.elements
      }
    }
    template {
      metadata {
        name        = "${each.key}-{{ .number }}"
        annotations = ` + annotations + `
      }
` + argoCDSpec + `
    }
  }
}
`
