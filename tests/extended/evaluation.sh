#!/usr/bin/env bash
# The evaluation tool and the PyTorch twin, installed with pip, against the command.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
build_purify
cmake --build "$release" --target certify-pipe
need_python

IWMF_PURIFY=$release/purify "$python" -B -m pytest --quiet -p no:cacheprovider "$root/tests/evaluate" "$@"
