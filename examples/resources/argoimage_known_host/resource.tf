resource "argoimage_known_host" "forge" {
  host = "git.example.com"
  keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c"]
}

# The output of "ssh-keyscan -p 2222 git.example.com" can be pasted as it is.
# Compare its fingerprints with those that the server's owner publishes.
resource "argoimage_known_host" "other_port" {
  host = "git.example.com:2222"
  keys = [<<-EOT
    # git.example.com:2222 SSH-2.0-Go
    [git.example.com]:2222 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c
  EOT
  ]
}
