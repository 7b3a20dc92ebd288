#!/usr/bin/env bash
# Every test of the evaluator, installed with pip, the slow ones too. Needs micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
build_purify
need_python
"$python" -m pip install --quiet --disable-pip-version-check onnxscript transformers  # to save models with

export IWMF_PURIFY=$release/purify
"$python" -B -m pytest --quiet -p no:cacheprovider "$root/tests/python/evaluate" "$@"
