locals {
  wiring = {
    image = [{ alias = "app", name = "ghcr.io/acme/{{ .service }}", constraint = "~1" }]
  }
}

# These go into the spec of an ApplicationSet that is kept elsewhere.
output "spec" {
  value = {
    ignoreApplicationDifferences = [{
      jqPathExpressions = provider::argoimage::application_set_rules(local.wiring)
    }]
    template = {
      metadata = { annotations = provider::argoimage::annotations(local.wiring) }
    }
  }
}
