#!/bin/bash
# Does what a template cannot, which is to look before it writes: creates the secrets that the vault lacks, and reports
# the running image. A look-up that fails stops the deployment, and is never taken for "absent".
set -euo pipefail

# A new role assignment can take ten minutes to reach the vault.
list_secrets() {
  for _ in {1..60}; do
    if names=$(az keyvault secret list --vault-name "$VAULT" --query '[].name' --output tsv); then
      echo "$names"
      return
    fi
    sleep 10
  done
  echo "Cannot list the secrets of $VAULT, so none was written." >&2
  return 1
}

present=$(list_secrets)
for name in $SECRET_NAMES; do
  if ! grep -qixF "$name" <<<"$present"; then
    value=$(od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n')
    # The vault refuses this while a deleted secret of that name can be recovered.
    az keyvault secret set --vault-name "$VAULT" --name "$name" --value "$value" --output none
  fi
done

image=
app=$(az resource list --resource-group "$GROUP" --name "$APP" --resource-type Microsoft.App/containerApps \
  --query '[].id' --output tsv)
if [[ -n $app ]]; then
  image=$(az resource show --ids "$app" --api-version 2024-03-01 \
    --query 'properties.template.containers[0].image' --output tsv)
fi
printf '{"runningImage": "%s"}\n' "$image" >"$AZ_SCRIPTS_OUTPUT_PATH"
