apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-known-hosts
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-ssh-known-hosts-cm]
    verbs: [get, update]
