#!/usr/bin/env bash
# Usage: tests/benchmarks/run.sh [--quick]
# Prints the tables of docs/speed.md. It needs an idle machine, and a Python (PYTHON, or python3) with
# iwmf, torch, diffusers, pillow, onnx, onnxruntime and openvino.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${IWMF_BUILD_DIR:-$root/build}

{
  bash "$root/cmake/install-packages.sh"
  cmake -S "$root" -B "$build" -DIWMF_BUILD_BENCHMARKS=ON
  cmake --build "$build" --parallel "$(nproc)" --target bench_native bench_layers bench_samplers
} >&2
"$build/tests/benchmarks/bench_samplers"
echo
PYTHONPATH=$root/tests/checkpoint/fixtures "${PYTHON:-python3}" \
  "$root/tests/benchmarks/speed.py" "$build/tests/benchmarks" "$@"
