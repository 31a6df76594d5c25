apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-port-forward
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [create]
