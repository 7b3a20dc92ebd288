#!/usr/bin/env bash
# Usage: examples/demo.sh [IMAGE]
# Builds purify, purifies an attacked face (or IMAGE), and writes a before/after picture.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${IWMF_BUILD_DIR:-$root/build}
image=${1:-$root/examples/sample/attacked.png}

bash "$root/cmake/install-packages.sh"
[[ -f $build/Makefile || -f $build/build.ninja ]] || cmake -S "$root" -B "$build" -DIWMF_BUILD_TESTS=OFF --log-level=WARNING
echo "Building purify; the first time, this takes a few minutes."
cmake --build "$build" --target purify --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"

"$build/purify" -o "$build/demo/purified.png" --compare "$build/demo/before-after.png" -- "$image"
echo "Purified image:   $build/demo/purified.png"
echo "Before and after: $build/demo/before-after.png"
printf 'For your own images: %q --help\n' "$build/purify"
