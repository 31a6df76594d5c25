resource "argoimage_application" "api" {
  name    = "api"
  project = "default"

  source {
    repo_url        = "https://git.example.com/acme/deploy.git"
    path            = "charts/api"
    target_revision = "main"
    helm {
      values_object = jsonencode({ replicas = 2 })
      parameter {
        name  = "ingress.host"
        value = "api.example.com"
      }
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = "api"
  }
  sync_policy {
    automated {
      prune = true
    }
    sync_options = ["CreateNamespace=true"]
  }

  image_updater {
    image {
      alias       = "app"
      name        = "harbor.example.com/acme/api"
      strategy    = "semver"
      constraint  = "~1.4"
      pull_secret = "pullsecret:argocd/harbor"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
}

# A chart from a Helm repository with values from git, where the updater commits new tags.
resource "argoimage_application" "scheduler" {
  name = "scheduler"

  source {
    repo_url        = "https://charts.example.com/stable"
    chart           = "service"
    target_revision = "0.14.3"
    helm {
      value_files = ["$values/scheduler/values.yaml"]
    }
  }
  source {
    repo_url        = "https://git.example.com/acme/config.git"
    target_revision = "main"
    ref             = "values"
  }
  destination {
    name      = "in-cluster"
    namespace = "scheduler"
  }
  sync_policy {
    automated {}
  }

  image_updater {
    image {
      alias      = "app"
      name       = "ghcr.io/acme/scheduler"
      strategy   = "newest-build"
      allow_tags = "^[0-9a-f]{40}$"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
    write_back {
      method      = "git"
      credentials = "secret:argocd/git-bot"
      repository  = "https://git.example.com/acme/config.git"
      branch      = "main"
      target      = "helmvalues"
      path        = "/scheduler/values.yaml"
    }
  }
}
