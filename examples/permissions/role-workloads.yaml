apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-workloads
  namespace: shop
rules:
  # This shows every Pod's environment. The provider keeps only the images and the status.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Only the kinds that your Applications deploy are read.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list]
