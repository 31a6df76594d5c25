resource "argoimage_registry_credentials" "registry" {
  name     = "registry"
  registry = "registry.example.com"
  username = "robot"
  password = "not-a-secret"
}

resource "argoimage_git_credentials" "bot" {
  name     = "bot"
  username = "bot"
  password = "not-a-secret"
  argocd_repository {
    url = "https://git.example.com/acme/deploy.git"
  }
}

resource "argoimage_registry" "registry" {
  name               = "Example"
  prefix             = "registry.example.com"
  api_url            = "https://registry.example.com"
  credentials        = argoimage_registry_credentials.registry.reference
  credentials_expire = "1h"
  limit              = 10
}

resource "argoimage_application" "api" {
  name        = "api"
  project     = "default"
  labels      = { team = "shop" }
  annotations = { "example.com/owner" = "shop" }
  finalizers  = ["resources-finalizer.argocd.argoproj.io"]

  source {
    repo_url        = "https://git.example.com/acme/deploy.git"
    path            = "api"
    target_revision = "main"
    helm {
      value_files   = ["production.yaml"]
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
    sync_options = ["CreateNamespace=true"]
    automated {
      prune = true
    }
  }

  image_updater {
    image {
      alias       = "api"
      name        = "registry.example.com/acme/api"
      strategy    = "semver"
      constraint  = "~1.4"
      ignore_tags = ["*-rc*"]
      pull_secret = argoimage_registry_credentials.registry.reference
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
}

resource "argoimage_application" "web" {
  name    = "web"
  project = "default"

  source {
    repo_url        = "https://git.example.com/acme/deploy.git"
    path            = "web"
    target_revision = "main"
    kustomize {
      name_prefix = "shop-"
    }
  }
  source {
    repo_url        = "https://git.example.com/acme/values.git"
    target_revision = "main"
    ref             = "values"
  }
  destination {
    name      = "in-cluster"
    namespace = "web"
  }

  image_updater {
    strategy   = "newest-build"
    allow_tags = "^[0-9a-f]{40}$"
    image {
      name = "registry.example.com/acme/web"
    }
    write_back {
      method      = "git"
      credentials = argoimage_git_credentials.bot.reference
      branch      = "main"
      target      = "kustomization"
    }
  }
}

resource "argoimage_updater" "shop" {
  name = "shop"
  application_ref {
    name_pattern    = "*"
    match_labels    = { team = "shop" }
    use_annotations = true
  }
  application_ref {
    name_pattern = "worker-*"
    strategy     = "digest"
    image {
      alias      = "worker"
      name       = "registry.example.com/acme/worker"
      follow_tag = "latest"
    }
  }
}
