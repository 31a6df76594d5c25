variable "settle" {
  description = "Long enough for a cycle of the updater, a sync and a rollout."
  type        = string
  default     = "10m"
}

data "argoimage_applications" "all" {
  settle = var.settle
}

locals {
  images = flatten([
    for app in data.argoimage_applications.all.applications : [
      for image in app.images : merge(image, { application = app.id })
    ]
  ])

  row = "%-32s %-12s %-12s %-16s %s"
  table = join("\n", concat(
    [format(local.row, "APPLICATION", "IMAGE", "STAGE", "ELIGIBLE", "RUNNING")],
    [
      for image in local.images : format(
        local.row, image.application, coalesce(image.alias, image.name), image.stage,
        coalesce(image.eligible_tag, "-"), join(" ", image.running_tags),
      )
    ],
  ))

  # What could not be seen fails the audit too.
  problems = concat(
    [
      for cause in data.argoimage_applications.all.causes :
      "${cause.code} in ${join(", ", cause.applications)}: ${cause.message}"
      if cause.severity == "error" || cause.code == "not-checked"
    ],
    [for image in local.images : "The stage of ${image.name} in ${image.application} is unknown." if image.stage == "unknown"],
  )
}

output "what_runs_where" {
  value = local.table
}

output "all_live" {
  value = length(local.problems) == 0

  precondition {
    condition     = length(local.problems) == 0
    error_message = join("\n\n", local.problems)
  }
}
