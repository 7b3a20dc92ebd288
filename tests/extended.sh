#!/usr/bin/env bash
# Usage: tests/extended.sh [STAGE...]
# The checks that are too slow for every commit. Each stage is a script in tests/extended, and runs alone too.
set -uo pipefail
stages=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/extended

if (($# == 0)); then
  for script in "$stages"/*.sh; do set -- "$@" "$(basename "$script" .sh)"; done
fi

status=0
summary=()
for stage in "$@"; do
  printf '\n== %s\n' "$stage"
  start=$SECONDS
  result=passed
  bash "$stages/$stage.sh" || { result=FAILED status=1; }
  summary+=("$(printf '%-12s %s in %d s' "$stage" "$result" $((SECONDS - start)))")
done
printf '\n'
printf '%s\n' "${summary[@]}"
exit "$status"
