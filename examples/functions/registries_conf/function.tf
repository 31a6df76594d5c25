locals {
  registries_conf = provider::argoimage::registries_conf([
    {
      name        = "GitHub"
      prefix      = "ghcr.io"
      api_url     = "https://ghcr.io"
      credentials = "pullsecret:argocd/ghcr"

      credentials_expire = "1h"
    },
  ])
}

# For the "values" of the helm_release that installs the updater.
output "chart_values" {
  value = yamlencode({ config = yamldecode(local.registries_conf) })
}
