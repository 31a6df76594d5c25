# By namespace/name, by name in the provider's namespace, or by name:namespace.
tofu import argoimage_application.api argocd/api
