#!/usr/bin/env bash
# Becomes ttyward, so that the step has the script's exit code and a cancelled job stops the tree.
set -euo pipefail

# The runner does not enforce `required`, and an empty script would pass.
if [[ -z "$TTYWARD_ACTION_SCRIPT" ]]; then
  echo "::error title=ttyward::the input 'run' is empty"
  exit 1
fi
exec "$TTYWARD_ACTION_BINARY" run --store="$TTYWARD_ACTION_STORE" --sink=github --live --merge \
  --view=readable --cwd="$TTYWARD_ACTION_FOLDER" --timeout="$TTYWARD_ACTION_TIMEOUT" \
  -- bash --noprofile --norc -eo pipefail -c -- "$TTYWARD_ACTION_SCRIPT"
