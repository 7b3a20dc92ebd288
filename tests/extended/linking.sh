#!/usr/bin/env bash
# Usage: linking.sh [COMPILER...]
# With include paths alone, the library links beside a user's own stb_image, and across units of different -march.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need clang

(($# > 0)) || set -- g++ clang++
units=$root/tests/package/mixed
for compiler in "$@"; do
  compile() { "$compiler" "${strict[@]}" "${debian_headers[@]}" -O2 "$@"; }
  compile -c "$units/main.cpp" -o "$work/main.o"
  compile -c "$units/own_stb.cpp" -o "$work/own_stb.o"
  # g++ 12 warns about its own AVX-512 header.
  compile -c "$units/native.cpp" -march=native -o "$work/native.o" \
    -Wno-unknown-warning-option -Wno-uninitialized -Wno-maybe-uninitialized
  # The linker keeps the first copy of each inline function, so both orders are tried.
  compile "$work"/{main,own_stb,native}.o -o "$work/plain_first"
  compile "$work"/{native,own_stb,main}.o -o "$work/native_first"
  "$work/plain_first" "$face"
  "$work/native_first" "$face"
done
