resource "argoimage_registry" "harbor" {
  name    = "Harbor"
  prefix  = "harbor.example.com"
  api_url = "https://harbor.example.com"
  limit   = 20

  credentials        = "pullsecret:argocd/harbor" # or an argoimage_registry_credentials' reference
  credentials_expire = "1h"                       # so that a rotation needs no restart
}
