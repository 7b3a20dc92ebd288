#!/usr/bin/env bash
# Every test of iwmf.torch, the slow ones too: the compiler, the exporters, ONNX Runtime and OpenVINO. Needs micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need_python
"$python" -m pip install --quiet --disable-pip-version-check onnxscript openvino

"$python" -B -m pytest --quiet -p no:cacheprovider "$root/tests/python/torch" "$@"
