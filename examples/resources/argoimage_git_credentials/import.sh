# By namespace/name, name or name:namespace. No password or key is read; while it is null, the live one stays.
terraform import argoimage_git_credentials.bot argocd/git-bot
