# Two services that Image Updater keeps current. `make demo` applies this to a local Argo CD.

terraform {
  required_providers {
    argoimage = { source = "argoimage/argoimage" }
  }
}

variable "repo_url" {
  description = "A git repository with a Helm chart in api/ and a Kustomization in web/."
  type        = string
}

variable "registry" {
  description = "The host of the registry that holds acme/api and acme/web."
  type        = string
}

variable "greeting" {
  description = "A value for the chart."
  type        = string
  default     = "hello"
}

resource "argoimage_application" "api" {
  name       = "api"
  project    = "default"
  finalizers = ["resources-finalizer.argocd.argoproj.io"]

  source {
    repo_url        = var.repo_url
    path            = "api"
    target_revision = "main"
    helm {
      parameter {
        name  = "greeting"
        value = var.greeting
      }
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = "shop"
  }
  sync_policy {
    automated {}
  }

  image_updater {
    image {
      alias      = "api"
      name       = "${var.registry}/acme/api"
      strategy   = "semver"
      constraint = "~1"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
}

resource "argoimage_application" "web" {
  name       = "web"
  project    = "default"
  finalizers = ["resources-finalizer.argocd.argoproj.io"]

  source {
    repo_url        = var.repo_url
    path            = "web"
    target_revision = "main"
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = "shop"
  }
  sync_policy {
    automated {}
  }

  image_updater {
    image {
      alias      = "web"
      name       = "${var.registry}/acme/web"
      strategy   = "semver"
      constraint = "~1"
    }
  }
}
