apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-saved-tags
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argoimage-saved-tags]
    verbs: [get, update]
  # Kubernetes cannot limit a create to one name. Leave this rule out if you create the ConfigMap yourself.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
