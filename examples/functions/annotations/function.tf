output "annotations" {
  value = provider::argoimage::annotations({
    image = [{
      alias      = "app"
      name       = "ghcr.io/acme/api"
      constraint = "~1.4"
      helm       = { image_name = "image.repository", image_tag = "image.tag" }
    }]
    write_back = { method = "git", branch = "main" }
  })
}
