data "argoimage_applications" "production" {
  project      = "shop"
  match_labels = { environment = "production" }
}

output "broken" {
  value = {
    for app in data.argoimage_applications.production.applications :
    app.id => app.findings[*].code if length(app.findings) > 0
  }
}
