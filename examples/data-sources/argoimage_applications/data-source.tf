data "argoimage_applications" "production" {
  project      = "shop"
  match_labels = { environment = "production" }
  settle       = "5m"
}

output "broken" {
  value = [
    for cause in data.argoimage_applications.production.causes :
    "${cause.code}: ${join(", ", cause.applications)}" if cause.severity == "error"
  ]
}
