# The id is the host, with its port unless that is 22.
terraform import argoimage_known_host.other_port git.example.com:2222

# For an Argo CD outside the provider's namespace:
terraform import argoimage_known_host.forge gitops/git.example.com
