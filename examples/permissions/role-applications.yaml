apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-applications
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, create, update, delete]
