#!/usr/bin/env bash
# The last step of action.yml: turns its inputs into one retally command.
set -euo pipefail

case "$COMMAND" in
  verify | gate) arguments=("$COMMAND" "$CONTRACT") ;;
  *) echo "error: the input 'command' must be verify or gate" >&2; exit 2 ;;
esac

# Adds one argument for each line that is not blank, after a prefix.
add_each() {
  while read -r line; do
    if [[ -n "$line" ]]; then arguments+=("$1$line"); fi
  done <<< "$2"
}
add_each --report= "${REPORT:-}"
add_each --signers= "${SIGNERS:-}"
add_each --artifact= "${ARTIFACTS:-}"
add_each "" "${ARGUMENTS:-}"
if [[ "${ALLOW_PARTIAL:-}" == true ]]; then arguments+=(--allow-partial); fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
retally=${EXECUTABLE:-$RUNNER_TEMP/retally/bin/retally}
if [[ "$COMMAND" == gate ]]; then "$retally" "${arguments[@]}"; exit; fi

# The terminal's view holds private results, and others may read a log. A report holds none.
status=0
"$retally" "${arguments[@]}" "--report=$scratch/summary.md" > /dev/null || status=$?
if [[ -f "$scratch/summary.md" ]]; then
  # The bar keeps a runner from obeying a line of the user's text.
  sed 's/^/| /' "$scratch/summary.md"
  # A job's summary may hold 1 MiB, and failures come first.
  head -c 1000000 "$scratch/summary.md" >> "$GITHUB_STEP_SUMMARY"
fi
exit "$status"
