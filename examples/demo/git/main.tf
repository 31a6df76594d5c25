# An Application whose git write-back has two mistakes. `make demo` plans this beside a local Gitea.

variable "git_url" {
  description = "A private git repository with a Kustomization in worker/."
  type        = string
}

variable "worker_image" {
  description = "The image that the Kustomization runs."
  type        = string
}

resource "argoimage_application" "worker" {
  name    = "worker"
  project = "default"

  source {
    repo_url        = var.git_url
    path            = "worker"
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
      name       = var.worker_image
      constraint = "~1"
    }
    write_back {
      method      = "git"
      credentials = "secret:argocd/git-token" # This token may only read.
      target      = "kustomization"
      path        = "overlays/prod" # There is no such directory.
    }
  }
}
