#!/usr/bin/env bash
# Usage: aarch64.sh [example | SUITE...]
# The C example and the library's tests, cross-compiled for 64-bit Arm and run under qemu-user.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
source "$root/tests/c/common.bash"
need catch2 g++-aarch64-linux-gnu qemu-user
qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)

# The host's packages will do, since they are only headers. The command would need its codecs built for Arm.
configure "$work" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CROSSCOMPILING_EMULATOR="$(IFS=';' && echo "${qemu[*]}")" \
  -DCMAKE_CXX_FLAGS='-Werror -Wno-psabi' -DCMAKE_PREFIX_PATH="/usr/lib/$(g++ -print-multiarch)/cmake" \
  -DIWMF_BUILD_PURIFY=OFF -DIWMF_BUILD_EXAMPLES=OFF

if [[ ${1:-example} == example ]]; then
  cmake --build "$work" --parallel "$jobs" --target iwmf_c
  aarch64-linux-gnu-gcc -std=c99 -I "$root/include" "$root/examples/purify_ppm.c" -L "$work" -Wl,-rpath,"$work" -liwmf \
    -o "$work/purify_ppm"
  build_c_example
  purifies_the_face "$work/native.ppm" "$c_example"
  purifies_the_face "$work/arm.ppm" "${qemu[@]}" "$work/purify_ppm" | tee "$work/arm.txt"
  grep -q 'on the neon kernels' "$work/arm.txt"
  same_but_for_rounding "$work/native.ppm" "$work/arm.ppm"
fi
[[ ${1:-} == example ]] || build_and_test "$work" "$@"
