apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-registries
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, update]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, update]
