apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-updaters
  namespace: argocd
rules:
  - apiGroups: [argocd-image-updater.argoproj.io]
    resources: [imageupdaters]
    verbs: [get, create, update, delete]
