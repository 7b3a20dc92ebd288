#!/usr/bin/env bash
# Usage: headers.sh [HEADER...]
# Every header compiles alone and without warnings, with g++ and clang, or with those that IWMF_COMPILERS lists.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need clang
need_runtimes

read -ra compilers <<<"${IWMF_COMPILERS:-g++ clang++}"
libraries=("${debian_headers[@]}")
[[ -z ${IWMF_PREFIX:-} ]] || libraries=(-isystem "$IWMF_PREFIX/include/eigen3" -isystem "$IWMF_PREFIX/include")
# Searched last, since the prefix holds other versions of the system's headers.
libraries+=(-idirafter "$runtimes/include" -idirafter "$(dirname "$(find "$runtimes/include" -name onnxruntime_cxx_api.h)")")

cd "$root/include"
(($# > 0)) || mapfile -t headers < <(find iwmf -name '*.hpp' | sort)
(($# == 0)) || headers=("$@")
: >"$work/empty.cpp"
for compiler in "${compilers[@]}"; do
  printf '%s\n' "${headers[@]}" |
    xargs -P "$jobs" -I HEADER "$compiler" "${strict[@]}" "${libraries[@]}" -fsyntax-only -include HEADER "$work/empty.cpp"
  echo "${#headers[@]} headers compile alone with $("$compiler" --version | head -n 1)"
done
