package kube

// Workloads holds the kinds that make Pods from a template, by their names.
var Workloads = map[string]Kind{
	"Deployment":  Deployments,
	"StatefulSet": StatefulSets,
	"DaemonSet":   {"apps/v1", "DaemonSet", "daemonsets"},
	"CronJob":     {"batch/v1", "CronJob", "cronjobs"},
	"Rollout":     {"argoproj.io/v1alpha1", "Rollout", "rollouts"},
}
