# By namespace/name, name or name:namespace. The password is not read; while it is null, the live one stays.
# Of several registries in one Secret the first by name is imported; set "registry" to manage another.
# Destroy removes only that login, and deletes the Secret with its last one.
terraform import argoimage_registry_credentials.harbor argocd/harbor
