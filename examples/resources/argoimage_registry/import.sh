# By the entry's prefix, or by its name if it has none.
terraform import argoimage_registry.harbor harbor.example.com

# From another ConfigMap than the one that the updater mounts.
terraform import argoimage_registry.harbor harbor.example.com@tools/updater-config
