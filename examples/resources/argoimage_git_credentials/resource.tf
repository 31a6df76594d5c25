variable "git_token" {
  type      = string
  ephemeral = true
}

resource "argoimage_git_credentials" "bot" {
  name     = "git-bot"
  username = "image-updater"

  password_wo         = var.git_token
  password_wo_version = 1 # raise it to rotate

  # Argo CD clones with it too.
  argocd_repository {
    url = "https://git.example.com/acme/deploy.git"
  }
}
