#!/usr/bin/env bash
# Usage: exports.sh LIBRARY
# The library has a versioned soname, and exports the functions of iwmf.h and nothing else.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

readelf --dynamic "$1" | grep 'SONAME.*\[libiwmf\.so\.0\]'
nm --dynamic --defined-only "$1" | awk '{ print $3 }' | exports_only_the_header
