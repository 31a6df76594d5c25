# By namespace/name, by name in the provider's namespace, or by name:namespace.
terraform import argoimage_application.api argocd/api
