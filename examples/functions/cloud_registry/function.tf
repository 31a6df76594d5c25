locals {
  ecr = provider::argoimage::cloud_registry("123456789012.dkr.ecr.eu-west-1.amazonaws.com")
}

# For the "values" of the helm_release that installs the updater.
output "chart_values" {
  value = yamlencode({
    config = yamldecode(provider::argoimage::registries_conf([local.ecr.entry]))
    authScripts = {
      enabled = true
      scripts = { (local.ecr.script_name) = local.ecr.script }
    }
  })
}
