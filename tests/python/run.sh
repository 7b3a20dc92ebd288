#!/usr/bin/env bash
# Usage: tests/python/run.sh [PYTEST_ARGUMENT...]
# Builds the native module in build/, or IWMF_BUILD_DIR, on the library that is compiled there, and runs tests/python.
# Unless the first argument picks some of those, the quick tests of tests/python/data follow.
# Python, with PyTorch for the CPU, goes in that folder's name plus -python. IWMF_PYTHON may name one to use instead.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${IWMF_BUILD_DIR:-$root/build}")
python=${IWMF_PYTHON:-$build-python/bin/python}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
install() { "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --no-compile "$@"; }

bash "$root/cmake/install-packages.sh" catch2
[[ -n ${IWMF_PYTHON:-} ]] || bash "$root/cmake/install-pytorch.sh" "$build-python"
install 'nanobind>=3.1,<4'
# The module is one unit, which leaves a CPU for this.
install adversarial-robustness-toolbox huggingface_hub mypy onnxruntime packaging pillow pytest safetensors \
  matplotlib onnx onnx2torch pyautoattack scipy 'ray[data]' datasets imagecodecs pi-heif psutil webdataset &
installing=$!
cmake -S "$root" -B "$build" --log-level=WARNING -DIWMF_BUILD_TESTS=ON -DIWMF_BUILD_PYTHON=ON \
  -DPython_EXECUTABLE="$(command -v "$python")"
cmake --build "$build" --parallel "$jobs" --target iwmf_python python_reference
wait "$installing"

export PYTHONPATH=$build/python IWMF_REFERENCE=$build/tests/python/python_reference
cd "$root"
"$python" -m pytest --quiet -rs "${@:-tests/python/core}"
# These start threads and set variables, which the tests of forking must not inherit.
[[ ${1:-.} != . ]] || "$python" -m pytest --quiet -rs tests/python/data/test_*.py
