#!/usr/bin/env bash
# Downloads google/ddpm-cifar10-32 (143 MB) three times, and shares caches with huggingface_hub. Then checks the
# certificate variables and the timeouts against servers on loopback.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need python3-venv openssl
build_purify

python3 -m venv "$work/python"
"$work/python/bin/pip" install --quiet --disable-pip-version-check huggingface_hub pytest
IWMF_PURIFY=$release/purify "$work/python/bin/python" -B -m pytest -q -p no:cacheprovider --basetemp "$work/scratch" \
  "$root/tests/hub/against_huggingface_hub.py"
