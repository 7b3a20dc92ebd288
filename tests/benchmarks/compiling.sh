#!/usr/bin/env bash
# Usage: compiling.sh [COMPILER...]
# Seconds to compile the README's example at -O2, header-only and for iwmf::compiled: the best of three, in turns.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TIMEFORMAT=%R

(($# > 0)) || set -- g++ clang++
for compiler in "$@"; do
  seconds() {
    { time "$compiler" -std=c++20 -O2 -pthread -I "$root/include" -isystem /usr/include/eigen3 "$@" \
      -c "$root/tests/package/consumer/main.cpp" -o /dev/null; } 2>&1
  }
  for _ in 1 2 3; do echo "$(seconds) $(seconds -DIWMF_COMPILED)"; done | awk -v name="$compiler" '
    NR == 1 || $1 < plain { plain = $1 }
    NR == 1 || $2 < compiled { compiled = $2 }
    END { printf "| %s | %.1f | %.1f | %.2f |\n", name, plain, compiled, compiled / plain }'
done
