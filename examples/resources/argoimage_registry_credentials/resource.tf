variable "harbor_token" {
  type      = string
  ephemeral = true
}

resource "argoimage_registry_credentials" "harbor" {
  name     = "harbor"
  registry = "harbor.example.com"
  username = "robot$acme+updater"

  password_wo         = var.harbor_token
  password_wo_version = 1 # raise it to rotate
}

# The same login for the Pods' imagePullSecrets.
resource "argoimage_registry_credentials" "api" {
  name             = "harbor"
  namespace        = "api"
  create_namespace = true
  registry         = "harbor.example.com"
  username         = "robot$acme+updater"

  password_wo         = var.harbor_token
  password_wo_version = 1
}
