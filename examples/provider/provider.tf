terraform {
  required_providers {
    argoimage = { source = "argoimage/argoimage" }
  }
}

provider "argoimage" {
  namespace = "argocd"

  kubernetes {
    config_path    = "~/.kube/config"
    config_context = "staging"
  }
}
