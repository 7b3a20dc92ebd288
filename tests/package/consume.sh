#!/usr/bin/env bash
# Usage: consume.sh ROUTE BUILD_FOLDER
# Gets the library by one route, builds the consumer outside the checkout, and purifies an image with it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
route=$1
build=$(cd "$2" && pwd)
face=$root/examples/sample/face.png
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
source "$root/tests/c/common.bash"
cp -R "$root/tests/package/consumer" source
cp -R "$root/tests/package/c_consumer" c_source
cp "$root/examples/purify_ppm.c" c_source
prefix="$work/moved prefix"

build_consumer() {
  cmake -S source -B out --log-level=WARNING "$@"
  cmake --build out
}

# A package that is disabled would be fetched, and fetching is off, so needing one of these is an error.
build_as_subproject() {
  build_consumer "$@" -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,CLI11,PNG,JPEG,WebP,CURL,OpenSSL}=ON --no-warn-unused-cli
  [[ -z $(find out -iname '*catch2*' -o -iname '*cli11*' -o -name CTestTestfile.cmake) ]]
}

install_and_move() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv "$work/first" "$prefix"
}

use_prefix() {
  build_consumer -DCMAKE_PREFIX_PATH="$prefix"
  grep -q '^== Eigen3 (MPL-2.0)' "$prefix/share/doc/iwmf/THIRD_PARTY_NOTICES.txt"
  grep -q "^iwmf_DIR.*=$prefix/" out/CMakeCache.txt
  if [[ -e $build/purify ]]; then "$prefix/bin/purify" "$face" -o command.png && [[ -s command.png ]] || return 1; fi
}

pack() { cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$work/packed"; }

route_find_package() {
  install_and_move
  use_prefix
}

route_pkg_config() {
  prefix=$work/moved # the flags that pkg-config prints are split at spaces
  install_and_move
  mkdir out
  flags=$(PKG_CONFIG_PATH=$prefix/share/pkgconfig pkg-config --cflags --libs iwmf)
  # shellcheck disable=SC2086
  "${CXX:-c++}" -std=c++20 source/main.cpp $flags -o out/consumer
}

route_add_subdirectory() {
  build_as_subproject -DIWMF_FOLDER="$root"
  [[ -z $(find out -name 'libiwmf*') ]] # what is not linked is not built
}

# The kernels are in the library, so the consumer's own unit must leave them out.
kernels_are_linked() { nm --demangle --undefined-only out/CMakeFiles/consumer.dir/main.cpp.o | grep make_cpu_unet; }

route_compiled_find_package() {
  install_and_move
  build_consumer -DCMAKE_PREFIX_PATH="$prefix" -DIWMF_TARGET=iwmf::compiled
  kernels_are_linked
}

route_compiled_add_subdirectory() {
  build_as_subproject -DIWMF_FOLDER="$root" -DIWMF_TARGET=iwmf::compiled
  kernels_are_linked
  [[ -z $(find out -name 'libiwmf.*') ]]
}

build_c_consumer() {
  cmake -S c_source -B out --log-level=WARNING --no-warn-unused-cli "$@" && cmake --build out
}

build_c_without_dependencies() {
  install_and_move
  build_c_consumer -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_{Eigen3,xtl,xtensor,nlohmann_json}=ON "$@"
}

route_c_find_package() { build_c_without_dependencies -DCMAKE_CXX_COMPILER=absent; }
route_c_component() { build_c_without_dependencies -DWITH_CXX=ON; }
route_c_add_subdirectory() { build_c_consumer -DIWMF_FOLDER="$root"; }

route_c_pkg_config() {
  prefix=$work/moved
  install_and_move
  mkdir out
  export PKG_CONFIG_LIBDIR=$prefix/share/pkgconfig # and no other package
  flags=$(pkg-config --cflags --libs iwmf-c)
  # shellcheck disable=SC2086
  "${CC:-cc}" -std=c99 -pedantic c_source/purify_ppm.c $flags -Wl,-rpath,"$(pkg-config --variable=libdir iwmf-c)" \
    -o out/consumer
}

# From a build without libiwmf the rest installs, and a C project is told what is missing.
route_purify_alone() {
  install_and_move
  [[ -z $(find "$prefix" -name 'libiwmf.*' -o -name iwmf-c.pc) ]]
  if build_c_consumer -DCMAKE_PREFIX_PATH="$prefix" &>refusal.txt; then return 1; fi
  grep iwmf_c refusal.txt
  rm -r out
  use_prefix
}

route_fetch_content() {
  # A repository of the working tree, so that changes are tested before they are committed.
  git init --quiet --initial-branch=main repository
  cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,examples,include,tests} repository
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@example.com commit --quiet --message=test
  build_as_subproject -DIWMF_REPOSITORY="file://$work/repository"
}

route_tar() {
  pack TGZ
  mkdir "$prefix"
  tar -xzf packed/iwmf-*.tar.gz -C "$prefix" --strip-components=1
  use_prefix
}

route_deb() {
  pack DEB
  apt-get install --simulate --quiet "$work"/packed/iwmf_*.deb # its dependencies can be met
  dpkg-deb --extract packed/iwmf_*.deb unpacked
  mv unpacked/usr "$prefix"
  use_prefix
}

"route_$route"
if [[ $route == c_* ]]; then purifies_the_face clean.ppm out/consumer; else out/consumer "$face" clean.png; fi
