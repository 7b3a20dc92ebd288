#!/usr/bin/env bash
# Usage: tests/run.sh [CMAKE_ARGUMENT...]
# Builds everything and runs ctest. IWMF_BUILD_DIR chooses another folder than build/.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${IWMF_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

bash "$root/cmake/install-packages.sh" catch2
cmake -S "$root" -B "$build" -DIWMF_BUILD_TESTS=ON "$@"
cmake --build "$build" --parallel "$jobs"
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$jobs"
