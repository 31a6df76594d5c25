variable "repository" {
  type    = string
  default = "https://git.example.com/acme/deploy.git"
}

variable "namespace" {
  description = "Where production's workloads run."
  type        = string
  default     = "api"
}

variable "soak" {
  description = "How long a tag has to be Healthy in staging."
  type        = string
  default     = "30m"
}

data "argoimage_application" "staging" {
  name = "api-staging"

  wait_for {
    alias      = "app"
    stable_for = var.soak
  }

  lifecycle {
    postcondition {
      condition     = alltrue([for image in self.images : image.stage != "unknown"])
      error_message = "The stage of an image in staging is unknown, so nothing is promoted."
    }
  }
}

locals {
  # The read fails unless this image has a stable_tag, so the pin is never null.
  tested = one([for image in data.argoimage_application.staging.images : image if image.alias == "app"])
}

resource "argoimage_application" "production" {
  name = "api-production"
  wait = true

  source {
    repo_url = var.repository
    path     = "api/production"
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
    image {
      alias = "app"
      name  = local.tested.name
      pin   = local.tested.stable_tag
    }
  }
}
