data "argoimage_application" "api" {
  name = "api"
}

output "stages" {
  value = { for image in data.argoimage_application.api.images : image.name => image.stage }
}

output "why" {
  value = data.argoimage_application.api.findings[*].message
}

# This read ends only once 1.4.2 has been Healthy for five minutes.
data "argoimage_application" "web" {
  name = "web"

  wait_for {
    tag        = "1.4.2"
    stable_for = "5m"
  }
  timeouts {
    read = "20m"
  }
}
