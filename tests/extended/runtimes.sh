#!/usr/bin/env bash
# ONNX Runtime and LibTorch: their tests, the export in the docs, and a few steps of each training script.
# Needs micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need catch2
need_runtimes
need_python
"$python" -m pip install --quiet --disable-pip-version-check face_recognition_models

configure "$work" -DCMAKE_CXX_FLAGS=-Werror -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT="$runtimes" \
  -DIWMF_WITH_TORCH=ON -DLibTorch_ROOT="$runtimes"
build_and_test "$work" onnx torch purify
IWMF_PURIFY=$work/purify "$python" -B -m pytest --quiet -p no:cacheprovider "$root/tests/python/train"
