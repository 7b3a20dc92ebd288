#!/usr/bin/env bash
# Usage: flags.sh ["COMPILER FLAG..."]...
# Under flags that loosen floating point, results are right and NaN is noticed.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need clang

(($# > 0)) || set -- 'g++ -Ofast -march=native' 'g++ -O2 -funsafe-math-optimizations' 'clang++ -Ofast -march=native' \
  'clang++ -O2 -funsafe-math-optimizations' 'clang++ -O2 -fno-honor-nans'
build() { $1 -std=c++20 -pthread -I "$root/include" "${debian_headers[@]}" "$root/tests/host/main.cpp" -o "$work/host"; }

build 'g++ -O2'
"$work/host" write "$work/plain.npy"
for compiler in "$@"; do
  build "$compiler"
  "$work/host" compare "$work/plain.npy"
  echo "right with $compiler"
done
