variable "application" {
  type    = string
  default = "api-staging"
}

variable "tag" {
  description = "The tag that the pipeline has just pushed."
  type        = string
  nullable    = false
}

data "argoimage_application" "deployed" {
  name = var.application

  wait_for {
    alias = "app"
    tag   = var.tag
  }
  timeouts {
    read = "15m"
  }
}

output "running" {
  value = flatten(data.argoimage_application.deployed.images[*].running_tags)
}
