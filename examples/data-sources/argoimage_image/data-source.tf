data "argoimage_image" "api" {
  name        = "ghcr.io/acme/api"
  constraint  = "~1.4"
  ignore_tags = ["1.4.7"]
}

output "next_deployment" {
  value = data.argoimage_image.api.reference # ghcr.io/acme/api:1.4.6
}

output "why_not" {
  value = lookup(data.argoimage_image.api.rejected, "1.5.0", null) # is outside the constraint ~1.4
}
