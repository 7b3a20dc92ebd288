#!/usr/bin/env bash
# Usage: tests/benchmarks/scaling.sh [MEGAPIXELS FACES]
# Builds and runs the benchmark of how the command scales, by default up to 12 megapixels and 400 faces.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${IWMF_BUILD_DIR:-$root/build}

bash "$root/cmake/install-packages.sh" catch2
cmake -S "$root" -B "$build" -DIWMF_BUILD_BENCHMARKS=ON --log-level=WARNING
cmake --build "$build" --target purify bench_scaling --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
"$build/tests/benchmarks/bench_scaling" "$build/purify" "$root/examples/sample/face.png" "$@"
