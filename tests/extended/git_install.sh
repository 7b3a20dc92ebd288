#!/usr/bin/env bash
# pip installs the last commit from a git URL, for Debian's own Python, and it runs outside the checkout.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need git python3-venv python3-dev
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

cd "$outside"
/usr/bin/python3 -m venv python
python/bin/pip install --quiet --disable-pip-version-check "git+file://$root" pillow pytest
python/bin/python -m pytest --quiet -p no:cacheprovider "$root"/tests/python/core/test_{purifier,images}.py
