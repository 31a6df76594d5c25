# Updater 1.1 and later: act on every Application's image_updater block or annotations.
resource "argoimage_updater" "annotations" {
  name = "annotations"

  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
}

# Declare the images here instead, for Applications that something else owns.
resource "argoimage_updater" "shop" {
  name        = "shop"
  ignore_tags = ["*-debug"]
  pull_secret = "pullsecret:argocd/ghcr"

  write_back {
    method      = "git"
    credentials = "secret:argocd/git-bot"
    branch      = "main"
    target      = "kustomization"
  }

  # Staging follows every build of main.
  application_ref {
    name_pattern = "shop-*"
    match_labels = { env = "staging" }
    strategy     = "newest-build"

    image {
      name       = "ghcr.io/acme/shop"
      allow_tags = "^main-[0-9a-f]{7}$"
    }
  }

  # Production gets signed releases, by pull request.
  application_ref {
    name_pattern = "shop-prod"

    write_back {
      pull_request = "github"
    }
    verification {
      cosign_key {
        secret_name = "cosign"
        key         = "cosign.pub"
      }
    }
    image {
      name       = "ghcr.io/acme/shop"
      constraint = "^2.4"
    }
  }
}
