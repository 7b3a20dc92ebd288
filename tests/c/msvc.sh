#!/usr/bin/env bash
# Usage: msvc.sh COMPILER INCLUDE_FOLDER
# Under MSVC's macros, each public C++ header gives one error that says what to do, and iwmf.h is plain C.
set -euo pipefail
compiler=$1
cd "$2"
msvc=(-undef -U__clang__ -U__GNUC__ -D_MSC_VER=1940 -D_WIN32 -D_WIN64 -D_M_X64=100 -nostdinc -I .)

# -MG passes over other libraries' headers, which -nostdinc hides.
errors() { LC_ALL=C "$compiler" -x c++ -std=c++20 "${msvc[@]}" -M -MG "$@" 2>&1 >/dev/null | grep 'error:' || true; }
is_internal() { grep -q '^namespace iwmf::detail' "$1" && ! grep -Eq '^namespace iwmf(::io)? \{' "$1"; }

status=0
while read -r header; do
  if is_internal "$header"; then continue; fi
  said=$(errors - <<<"#include <$header>")
  if [[ $said != *clang-cl*DLL* || $said == *$'\n'* ]]; then
    echo "$header must reach iwmf/core/compiler.hpp, and give no other error. It gave: ${said:-none}"
    status=1
  fi
done < <(find iwmf -name '*.hpp')

[[ -z $(errors -D__clang__ - <<<"#include <iwmf/iwmf.hpp>") ]] # clang-cl
interface=$(grep -v '#include <std' iwmf/c/iwmf.h | "$compiler" -x c "${msvc[@]}" -E -)
[[ $interface == *iwmf_purify_bytes* && $interface != *__attribute__* ]]
exit "$status"
