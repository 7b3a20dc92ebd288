#!/usr/bin/env bash
# Usage: newest.sh [SUITE...]
# The tests and each header, with conda-forge's newest clang, Eigen, xtensor, nlohmann/json, CLI11 and Catch2.
# Needs micromamba. With suites named, it runs only those.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need

prefix=${IWMF_PREFIX:-$work/prefix}
[[ -d $prefix ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge clangxx eigen xtensor \
  nlohmann_json cli11 catch2 zlib libpng libjpeg-turbo libwebp-base libtiff giflib libheif libavif libcurl openssl
micromamba list --prefix "$prefix" '^(clangxx|eigen|xtensor|nlohmann_json|cli11|catch2)$'

# stb is Debian's. Its folder is named, since this compiler does not search /usr/include.
configure "$work/build" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_COMPILER="$prefix/bin/clang++" \
  -DCMAKE_CXX_FLAGS=-Werror -DIWMF_STB_INCLUDE_DIR=/usr/include/stb
build_and_test "$work/build" "$@"
if (($# == 0)); then
  CPLUS_INCLUDE_PATH=/usr/include/stb IWMF_PREFIX=$prefix IWMF_COMPILERS=$prefix/bin/clang++ \
    bash "$root/tests/extended/headers.sh"
fi
