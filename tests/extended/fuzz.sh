#!/usr/bin/env bash
# Usage: fuzz.sh [FUZZER...]
# Runs each program of tests/fuzz under sanitizers for IWMF_FUZZ_SECONDS (60). Its corpus stays for the next run.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need catch2 clang libclang-rt-dev llvm

if (($# == 0)); then
  for source in "$root"/tests/fuzz/*.cpp; do set -- "$@" "$(basename "$source" .cpp)"; done
fi
configure "$work" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only' \
  -DIWMF_BUILD_FUZZERS=ON
cmake --build "$work" --parallel "$jobs" --target fuzz_seeds "${@/#/fuzz_}"
"$work/tests/fuzz/fuzz_seeds" "$work/seeds"

for name in "$@"; do
  echo "-- $name"
  seeds=("$work/seeds/$name" -max_len=4096)
  [[ $name != image ]] || seeds+=("$root/tests/fixtures/pictures")
  [[ $name != checkpoint_* ]] || seeds=("$root/tests/fixtures/checkpoints/files")
  mkdir -p "$work/corpus/$name"
  "$work/tests/fuzz/fuzz_$name" "$work/corpus/$name" "${seeds[@]}" -max_total_time="${IWMF_FUZZ_SECONDS:-60}" \
    -timeout=10 -malloc_limit_mb=200 -artifact_prefix="$work/$name-" -verbosity=0 -print_funcs=0 -print_final_stats=1
done
