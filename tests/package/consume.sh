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
cp -R "$root/tests/package/consumer" source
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

route_add_subdirectory() { build_as_subproject -DIWMF_FOLDER="$root"; }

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
out/consumer "$face" clean.png
