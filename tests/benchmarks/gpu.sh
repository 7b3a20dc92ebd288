#!/usr/bin/env bash
# Usage: tests/benchmarks/gpu.sh [--device cuda:N] [--faces N]
# Checks the LibTorch backend on a GPU, and times it against PyTorch. It builds against the LibTorch of a Python
# (PYTHON, or python3) that has torch and diffusers.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${IWMF_BUILD_DIR:-$root/build-gpu}
python=${PYTHON:-python3}

{
  bash "$root/cmake/install-packages.sh"
  cmake -S "$root" -B "$build" -DIWMF_BUILD_TESTS=OFF -DIWMF_WITH_TORCH=ON \
    -DLibTorch_ROOT="$("$python" -c 'import sys, torch; print(torch.__path__[0], sys.prefix, sep=";")')"
  cmake --build "$build" --parallel "$(nproc)" --target purify
} >&2
PYTHONPATH=$root/tests/checkpoint/fixtures "$python" -B "$root/tests/benchmarks/gpu.py" "$build/purify" "$@"
