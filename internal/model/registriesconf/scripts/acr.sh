#!/bin/sh
# Prints a login to Azure Container Registry for Argo CD Image Updater, using the Pod's workload identity.
set -eu

registry='@host@'
case "$registry" in
*.cn) default_authority=https://login.chinacloudapi.cn ;;
*.us) default_authority=https://login.microsoftonline.us ;;
*) default_authority=https://login.microsoftonline.com ;;
esac
authority="${AZURE_AUTHORITY_HOST:-$default_authority}"
registry_url="${ACR_ENDPOINT:-https://$registry}"

fail() {
  echo "Cannot log in to $registry: $1" >&2
  exit 1
}

# request_token URL FORM FIELD posts a form and prints one field of the JSON reply. It fails if there is none.
# The updater stops a script after ten seconds, so each of the two requests gets four.
# It uses the Python of the updater's image, because BusyBox's wget would hand a proxy the form unencrypted.
request_token() {
  printf '%s' "$2" | timeout 4 python3 -I -c '
import json, sys, urllib.error, urllib.request
try:
    with urllib.request.urlopen(sys.argv[1], sys.stdin.buffer.read()) as reply:
        print(json.load(reply)[sys.argv[2]])
except urllib.error.HTTPError as error:
    sys.exit(f"{sys.argv[1]} answered with HTTP {error.code}.")
except OSError as error:
    sys.exit(f"{sys.argv[1]} cannot be reached. Check https_proxy and no_proxy: {error}")
except (ValueError, LookupError, TypeError):
    sys.exit(f"The reply of {sys.argv[1]} holds no token.")
' "$1" "$3"
}

if [ -z "${AZURE_CLIENT_ID:-}" ] || [ -z "${AZURE_TENANT_ID:-}" ] || [ -z "${AZURE_FEDERATED_TOKEN_FILE:-}" ]; then
  fail "the Pod lacks AZURE_CLIENT_ID, AZURE_TENANT_ID or AZURE_FEDERATED_TOKEN_FILE. \
Label it azure.workload.identity/use=true, and annotate its service account with azure.workload.identity/client-id."
fi
federated_token=$(tr -d '\r\n' <"$AZURE_FEDERATED_TOKEN_FILE") || fail "AZURE_FEDERATED_TOKEN_FILE cannot be read."

form="grant_type=client_credentials&client_id=$AZURE_CLIENT_ID&scope=https://containerregistry.azure.net/.default"
form="$form&client_assertion_type=urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
form="$form&client_assertion=$federated_token"
entra_token=$(request_token "${authority%/}/$AZURE_TENANT_ID/oauth2/v2.0/token" "$form" access_token) ||
  fail "Microsoft Entra gave no token. Check that the identity's federated credential names this service account."

form="grant_type=access_token&service=$registry&tenant=$AZURE_TENANT_ID&access_token=$entra_token"
registry_token=$(request_token "${registry_url%/}/oauth2/exchange" "$form" refresh_token) ||
  fail "the registry gave no token. Check that the identity has the role AcrPull, and that the Pod can reach it."

printf '00000000-0000-0000-0000-000000000000:%s\n' "$registry_token"
