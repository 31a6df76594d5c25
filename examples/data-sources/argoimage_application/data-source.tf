data "argoimage_application" "api" {
  name = "api"
}

# A tag goes from the registry (eligible) into the spec (written) and on to the Pods (running).
output "behind" {
  value = [
    for image in data.argoimage_application.api.images : image
    if image.eligible_tag != image.running_tag
  ]
}

output "why" {
  value = data.argoimage_application.api.findings[*].message
}
