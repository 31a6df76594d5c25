#!/bin/sh
# Prints a login to Google Artifact Registry for Argo CD Image Updater, using the Pod's workload identity.
set -eu

metadata_host="${GCE_METADATA_HOST:-metadata.google.internal}"

fail() {
  echo "Cannot log in to Google Artifact Registry: $1" >&2
  exit 1
}

# The updater stops a script after ten seconds. The token must not pass through a proxy.
reply=$(timeout 8 wget -q -O - -Y off --header 'Metadata-Flavor: Google' \
  "http://$metadata_host/computeMetadata/v1/instance/service-accounts/default/token") ||
  fail "the metadata server gave no token. Enable Workload Identity for the cluster and for the node pool."

token=$(printf '%s' "$reply" | tr -d '\r\n' | sed -n 's/.*"access_token" *: *"\([^"]*\)".*/\1/p')
[ -n "$token" ] || fail "the metadata server's reply holds no access_token."

printf 'oauth2accesstoken:%s\n' "$token"
