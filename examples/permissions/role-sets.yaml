apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argoimage-application-sets
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [get, create, update, delete]
  # To name the Applications that a change deletes or rolls back, and for wait.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [list]
  # To deploy or lift a pin, to give an image another name, and to restore a tag that the controller has dropped.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, update]
  # To destroy a set whose replacement was stopped while its Applications had no owner.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [delete]
  # To write rules for the images that an ImageUpdater tracks.
  - apiGroups: [argocd-image-updater.argoproj.io]
    resources: [imageupdaters]
    verbs: [list]
