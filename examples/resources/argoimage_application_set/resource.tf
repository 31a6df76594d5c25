# One Application for each directory. A new directory is deployed and updated with no apply.
resource "argoimage_application_set" "services" {
  name        = "services"
  go_template = true

  generator {
    git {
      repo_url = "https://git.example.com/acme/deploy.git"
      directory {
        path = "services/*"
      }
    }
  }

  template {
    name = "{{ .path.basename }}"
    source {
      repo_url = "https://git.example.com/acme/deploy.git"
      path     = "{{ .path.path }}"
    }
    destination {
      server    = "https://kubernetes.default.svc"
      namespace = "{{ .path.basename }}"
    }
    sync_policy {
      automated {}
    }
    image_updater {
      image {
        alias      = "app"
        name       = "ghcr.io/acme/{{ .path.basename }}"
        constraint = "~1"
      }
    }
  }
}

# One chart on each production cluster, for each tenant.
resource "argoimage_application_set" "shop" {
  name        = "shop"
  go_template = true

  generator {
    matrix {
      generator {
        clusters {
          selector {
            match_labels = { stage = "prod" }
          }
        }
      }
      generator {
        list {
          elements = jsonencode([{ tenant = "north" }, { tenant = "south" }])
        }
      }
    }
  }

  template {
    name = "shop-{{ .tenant }}-{{ .nameNormalized }}"
    source {
      repo_url        = "https://charts.example.com"
      chart           = "shop"
      target_revision = "3.2.0"
      helm {
        parameter {
          name  = "tenant"
          value = "{{ .tenant }}"
        }
      }
    }
    destination {
      server    = "{{ .server }}"
      namespace = "shop-{{ .tenant }}"
    }
    sync_policy {
      automated {}
    }
    image_updater {
      image {
        alias      = "app"
        name       = "ghcr.io/acme/shop"
        constraint = "2.x"
        helm {
          image_name = "image.repository"
          image_tag  = "image.tag"
        }
      }
    }
  }
}
