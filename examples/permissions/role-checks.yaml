apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-checks
  namespace: argocd
rules:
  # The data sources, and one request in place of many for a large plan.
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list]
  # What the projects permit, their sync windows, and the namespaces that Argo CD watches.
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [list]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list]
  # Which Helm parameters and Kustomize images are the updater's, and which are drift.
  - apiGroups: [argocd-image-updater.argoproj.io]
    resources: [imageupdaters]
    verbs: [list]
  # The updater's version, its scope and its registries.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Registry and git credentials, and Argo CD's clusters. This shows every Secret of the namespace: leave it out if that is too much.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
