#!/usr/bin/env bash
# The command against Pillow and NumPy, on files that they write, and on IWMF_SHARED_DATA/formats if that is set.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need python3-venv
build_purify

python3 -m venv "$work/python"
"$work/python/bin/pip" install --quiet --disable-pip-version-check numpy pillow pillow-heif
"$work/python/bin/python" "$root/tests/purify/against_pillow.py" "$release/purify" "$face" \
  ${IWMF_SHARED_DATA:+"$IWMF_SHARED_DATA/formats"}
