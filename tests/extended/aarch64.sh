#!/usr/bin/env bash
# Usage: aarch64.sh [SUITE...]
# The library's tests, cross-compiled for 64-bit Arm and run under qemu-user.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need catch2 g++-aarch64-linux-gnu qemu-user

# The host's packages will do, since they are only headers. The command would need its codecs built for Arm.
configure "$work" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CROSSCOMPILING_EMULATOR='qemu-aarch64;-L;/usr/aarch64-linux-gnu' -DCMAKE_CXX_FLAGS='-Werror -Wno-psabi' \
  -DCMAKE_PREFIX_PATH="/usr/lib/$(g++ -print-multiarch)/cmake" -DIWMF_BUILD_PURIFY=OFF -DIWMF_BUILD_EXAMPLES=OFF
build_and_test "$work" "$@"
