variable "repository" {
  type    = string
  default = "https://git.example.com/acme/deploy.git"
}

variable "namespace" {
  description = "Where production's workloads run."
  type        = string
  default     = "shop"
}

variable "soak" {
  description = "How long the tags have to be Healthy in staging."
  type        = string
  default     = "30m"
}

data "argoimage_application" "staging" {
  name = "shop-staging"

  dynamic "wait_for" {
    for_each = ["api", "worker"]
    content {
      alias      = wait_for.value
      stable_for = var.soak
    }
  }

  lifecycle {
    postcondition {
      condition     = alltrue([for image in self.images : image.stage == "live" && image.stable_tag != null])
      error_message = "Not every image is live in staging, so none is promoted."
    }
  }
}

resource "argoimage_application" "production" {
  name          = "shop-production"
  wait          = true
  ignore_checks = ["updates-paused"]

  source {
    repo_url = var.repository
    path     = "shop/production"
    kustomize {}
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = var.namespace
  }
  sync_policy {
    automated {}
  }

  image_updater {
    # The apply alone deploys the pins, all in one write or one commit.
    paused = true

    dynamic "image" {
      for_each = data.argoimage_application.staging.images
      content {
        alias = image.value.alias
        name  = image.value.name
        pin   = image.value.stable_tag
      }
    }
  }
}
