#!/usr/bin/env bash
# Usage: checkpoints.sh [seeded|large|google/ddpm-cifar10-32|google/ddpm-celebahq-256]...
# Loads networks of the published sizes and real ones, against PyTorch. `large` needs 5 GB of disk and 12 GB of
# memory. Needs micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
build_purify
need_python

g++ "${strict[@]}" "${debian_headers[@]}" -O2 "$root/tests/checkpoint/full_size/predict.cpp" -o "$work/predict"
(($# > 0)) || set -- seeded large google/ddpm-cifar10-32
PYTHONPATH=$root/tests/checkpoint/fixtures "$python" -B "$root/tests/checkpoint/full_size/check.py" \
  "$work/predict" "$release/purify" "$@"
