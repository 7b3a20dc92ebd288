#!/usr/bin/env bash
# The first example cross-compiles for Windows. It is not run.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need g++-mingw-w64-x86-64-posix

# MinGW must not see the rest of /usr/include.
mkdir -p "$work/include"
ln -sf /usr/include/{xtensor,xtl,stb} "$work/include"
x86_64-w64-mingw32-g++-posix "${strict[@]}" "${debian_headers[@]}" -isystem "$work/include" -O2 -static \
  "$root/tests/package/consumer/main.cpp" -o "$work/consumer.exe"
x86_64-w64-mingw32-objdump --file-headers "$work/consumer.exe" | grep pei-x86-64
