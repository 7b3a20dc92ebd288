#!/usr/bin/env bash
# Usage: sanitizers.sh [SUITE...]
# The tests of the library and the command under the address and undefined-behaviour sanitizers.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need catch2 clang libclang-rt-dev llvm

data=
if [[ -d $root/../shared ]]; then data=$(cd "$root/../shared" && pwd); fi
configure "$work" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O0 -gline-tables-only -Werror' \
  -DIWMF_SANITIZE=address,undefined -DIWMF_BUILD_EXAMPLES=OFF -DIWMF_SHARED_DATA="$data"
build_and_test "$work" "$@"
