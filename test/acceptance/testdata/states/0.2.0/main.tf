resource "argoimage_known_host" "forge" {
  host = "git.example.com"
  keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c"]
}

resource "argoimage_application" "api" {
  name = "api"
  source {
    repo_url = "https://git.example.com/acme/deploy.git"
    path     = "api"
    helm {
      release_name = "api"
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = "api"
  }
  image_updater {
    image {
      alias      = "api"
      name       = "registry.example.com/acme/api"
      constraint = "~1.4"
    }
  }
}

resource "argoimage_application" "pinned" {
  name = "pinned"
  source {
    repo_url = "https://git.example.com/acme/deploy.git"
    path     = "web"
    kustomize {}
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = "web"
  }
  image_updater {
    image {
      alias      = "web"
      name       = "registry.example.com/acme/web"
      strategy   = "digest"
      follow_tag = "latest"
      pin        = "latest@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
    }
  }
}

resource "argoimage_application_set" "services" {
  for_each       = toset(["rules", "carry"])
  name           = each.key
  go_template    = true
  keep_overrides = each.key

  generator {
    list {
      elements = jsonencode([{ service = "cart" }, { service = "search" }])
    }
  }
  template {
    name = "${each.key}-{{ .service }}"
    source {
      repo_url = "https://git.example.com/acme/deploy.git"
      path     = "{{ .service }}"
      kustomize {}
    }
    destination {
      server    = "https://kubernetes.default.svc"
      namespace = "{{ .service }}"
    }
    image_updater {
      image {
        alias      = "app"
        name       = "registry.example.com/acme/{{ .service }}"
        constraint = "~1"
      }
    }
  }
}
