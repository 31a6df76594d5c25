variable "in_ci" {
  type    = bool
  default = false
}

data "argoimage_applications" "all" {}

locals {
  broken = flatten([
    for app in data.argoimage_applications.all.applications : [
      for finding in app.findings : "${app.id}: ${finding.code}: ${finding.message}" if finding.severity == "error"
    ]
  ])
}

# A failed check is a warning in every plan and apply.
check "images_update" {
  assert {
    condition     = length(local.broken) == 0
    error_message = join("\n\n", local.broken)
  }
}

# A failed precondition is an error, so `plan -var in_ci=true` exits with 1.
output "images_update" {
  value = length(local.broken) == 0

  precondition {
    condition     = !var.in_ci || length(local.broken) == 0
    error_message = "${length(local.broken)} findings keep images from updating."
  }
}
