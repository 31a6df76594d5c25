variable "settle" {
  description = "Long enough for a cycle of the updater, a sync and a rollout."
  type        = string
  default     = "10m"
}

data "argoimage_applications" "all" {
  settle = var.settle
}

output "what_runs_where" {
  value = data.argoimage_applications.all.report

  precondition {
    condition     = data.argoimage_applications.all.all_live
    error_message = data.argoimage_applications.all.report
  }
}
