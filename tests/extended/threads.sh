#!/usr/bin/env bash
# Usage: threads.sh [SUITE...]
# The tests of the library and the command under ThreadSanitizer.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need catch2 clang libclang-rt-dev llvm

configure "$work" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only' \
  -DIWMF_SANITIZE=thread -DIWMF_BUILD_EXAMPLES=OFF
export TSAN_OPTIONS=halt_on_error=1
build_and_test "$work" "$@"
