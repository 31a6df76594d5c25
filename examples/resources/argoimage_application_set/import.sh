# The id is namespace/name, name:namespace, or a name in the provider's namespace.
terraform import argoimage_application_set.services argocd/services
