#!/bin/bash
# Stands in for the four `az` commands of prepare.sh. The vault is the folder ./vault, and the app the file ./image.
set -euo pipefail

command=$*
if [[ $command == "$AZ_FAILS"* && $(wc -l <failures) -lt $AZ_FAILURES ]]; then
  echo "$command" >>failures
  exit 1
fi
case $command in
  'keyvault secret list '*) ls vault ;;
  'keyvault secret set --vault-name vault --name '*) printf %s "$9" >"vault/$7" ;;
  'resource list '*) [[ ! -e image ]] || echo app-id ;;
  'resource show --ids app-id '*) cat image ;;
  *) exit 2 ;;
esac
