#!/usr/bin/env bash
# Usage: packages.sh [ROUTE...]
# A consumer is built and run for each way to get the library.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need git pkg-config dpkg-dev file
build_purify

(($# > 0)) || set -- find_package pkg_config add_subdirectory fetch_content tar deb
for route in "$@"; do
  echo "-- $route"
  bash "$root/tests/package/consume.sh" "$route" "$release"
done
