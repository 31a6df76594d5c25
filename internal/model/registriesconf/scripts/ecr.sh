#!/bin/sh
# Prints a login to Amazon ECR for Argo CD Image Updater, using the Pod's role.
# AWS_ENDPOINT_URL_ECR and AWS_ENDPOINT_URL_STS replace the endpoints that the AWS CLI calls.
set -eu

region='@region@'
service='ecr@fips@'

fail() {
  echo "Cannot log in to Amazon ECR in $region: $1" >&2
  exit 1
}

if [ "$service" = ecr-fips ]; then
  export AWS_USE_FIPS_ENDPOINT=true
fi

# The AWS CLI writes a cache under HOME, which is read-only in the updater's Pod. Its settings stay where they are.
export AWS_CONFIG_FILE="${AWS_CONFIG_FILE:-${HOME:-}/.aws/config}"
export AWS_SHARED_CREDENTIALS_FILE="${AWS_SHARED_CREDENTIALS_FILE:-${HOME:-}/.aws/credentials}"
export HOME="${TMPDIR:-/tmp}"

password=$(aws ecr get-login-password --region "$region") ||
  fail "the AWS CLI failed. Give the updater's service account a role that allows ecr:GetAuthorizationToken."
[ -n "$password" ] || fail "the AWS CLI printed no password."

printf 'AWS:%s\n' "$password"
