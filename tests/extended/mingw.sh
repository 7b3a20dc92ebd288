#!/usr/bin/env bash
# Usage: mingw.sh [dll|headers]...
# Cross-compiles for Windows and runs under wine: libiwmf.dll with the C programs, and the first C++ example.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
source "$root/tests/c/common.bash"
need g++-mingw-w64-x86-64-posix wine wine64

mingw=x86_64-w64-mingw32
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
cd "$work"

# MinGW must not see the rest of /usr/include.
mkdir -p include
ln -sf /usr/include/{xtensor,xtl,stb,nlohmann} include

# wide_moves PROGRAM a|u: counts the aligned, or the unaligned, moves of 32 and 64 bytes to and from memory.
wide_moves() { "$mingw-objdump" --disassemble "$1" | grep -E "vmov($2p[sd]|dq$2).*%[yz]mm" | grep -c '(' || true; }

check_dll() {
  # CMake leaves an implicit folder off the command line.
  echo 'list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)' >without_host_headers.cmake
  local windows=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$mingw-gcc-posix")
  configure build --no-warn-unused-cli "${windows[@]}" -DCMAKE_CXX_COMPILER="$mingw-g++-posix" \
    -DIWMF_BUILD_{PURIFY,EXAMPLES,TESTS}=OFF \
    -DCMAKE_CXX_FLAGS="-isystem \"$work/include\" -Werror" -DCMAKE_PROJECT_INCLUDE="$work/without_host_headers.cmake" \
    -DCMAKE_PREFIX_PATH="/usr;/usr/lib/$(g++ -print-multiarch)/cmake"
  cmake --build build --parallel "$jobs"
  rm -rf installed
  cmake --install build --strip --prefix "$work/installed" >/dev/null
  local dll=installed/bin/libiwmf.dll
  export WINEPATH=$work/installed/bin

  "$mingw-objdump" -p "$dll" | sed -n '/Ordinal\/Name Pointer/,/^$/s/^\t\[ *[0-9]*\] //p' | exports_only_the_header
  tail -n +3 installed/lib/libiwmf.def | exports_only_the_header
  "$mingw-objdump" -p "$dll" | awk '/DLL Name/ && $3 !~ /^(KERNEL32|ADVAPI32|msvcrt)\.dll$/ { print; exit 1 }'
  # One run cannot show that no move faults, since that depends on where the stack starts.
  (($(wide_moves "$dll" a) == 0 && $(wide_moves "$dll" u) > 0))

  cp "$root/tests/package/c_consumer/CMakeLists.txt" "$root/examples/purify_ppm.c" .
  cmake -S . -B consumer --log-level=WARNING "${windows[@]}" -DCMAKE_PREFIX_PATH="$work/installed"
  cmake --build consumer
  build_c_example
  purifies_the_face native.ppm "$c_example" | tee native.txt
  purifies_the_face windows.ppm wine consumer/consumer.exe | tee windows.txt
  same_but_for_rounding native.ppm windows.ppm
  grep -q "$(grep -Eo 'on the avx(2|512) kernels' native.txt || echo 'this processor lacks AVX2')" windows.txt

  local c=("$mingw-gcc-posix" -std=c99 -pedantic -Wall -Wextra -Wconversion -Werror -I installed/include)
  "${c[@]}" "$root/tests/c/plain.c" -L installed/lib -liwmf -o plain.exe
  "${c[@]}" "$root/tests/c/unload.c" -o unload.exe
  cp -RT "$root/tests/fixtures/checkpoints/files/old_names" 'modèle 顔'
  wine plain.exe
  wine unload.exe libiwmf.dll
}

# With include paths alone, g++ stays with the baseline kernels.
check_headers() {
  "$mingw-g++-posix" "${strict[@]}" "${debian_headers[@]}" -isystem include -O2 -static \
    "$root/tests/package/consumer/main.cpp" -o headers.exe
  (($(wide_moves headers.exe a) + $(wide_moves headers.exe u) == 0))
  wine headers.exe "$face" clean.png
}

(($# > 0)) || set -- dll headers
for part in "$@"; do
  echo "-- $part"
  "check_$part"
done
