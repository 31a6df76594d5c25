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

resource "argoimage_application" "paused" {
  name = "paused"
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
    paused = true
    image {
      alias = "web"
      name  = "registry.example.com/acme/web"
      pin   = "1.2.0"
    }
  }
}

resource "argoimage_application_set" "services" {
  name        = "services"
  go_template = true

  # No controller runs, so the Application that is pinned does not exist.
  ignore_checks = ["pin-not-deployed"]

  generator {
    list {
      elements = jsonencode([{ service = "cart" }, { service = "search" }])
    }
  }
  template {
    name = "{{ .service }}"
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
  pin {
    application = "cart"
    tag         = "1.4.0"
  }
}

resource "argoimage_updater" "shop" {
  name = "shop"
  application_ref {
    name_pattern = "shop-*"
    image {
      alias = "app"
      name  = "registry.example.com/acme/shop"
    }
    image {
      alias  = "proxy"
      name   = "registry.example.com/acme/proxy"
      paused = true
      helm {
        image_spec = "proxy.image"
      }
    }
  }
}
