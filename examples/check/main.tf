variable "in_ci" {
  type    = bool
  default = false
}

variable "denied_warnings" {
  description = "The warnings that this team treats as errors."
  type        = set(string)
  default     = ["downgrade", "prerelease-eligible"]
}

data "argoimage_applications" "all" {}

locals {
  denied = flatten([
    for app in data.argoimage_applications.all.applications : [
      for finding in app.findings : "${app.id}: ${finding.code}: ${finding.message}"
      if finding.severity == "error" || contains(var.denied_warnings, finding.code)
    ]
  ])
}

# A failed check is a warning in every plan and apply.
check "images_update" {
  assert {
    condition     = length(local.denied) == 0
    error_message = join("\n\n", local.denied)
  }
}

# A failed precondition is an error, so `plan -var in_ci=true` exits with 1.
output "images_update" {
  value = length(local.denied) == 0

  precondition {
    condition     = !var.in_ci || length(local.denied) == 0
    error_message = "${length(local.denied)} findings keep images from updating."
  }
}

# A policy engine finds this in the plan's JSON, under planned_values.outputs.
output "causes" {
  value = data.argoimage_applications.all.causes
}
