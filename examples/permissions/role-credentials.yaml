apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-credentials
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
