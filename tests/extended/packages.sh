#!/usr/bin/env bash
# Usage: packages.sh [ROUTE...]
# A consumer is built and run for each way to get the library.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
need git pkg-config dpkg-dev file
build_purify

(($# > 0)) || set -- purify_alone find_package pkg_config add_subdirectory fetch_content compiled_{find_package,add_subdirectory} \
  c_{find_package,component,pkg_config,add_subdirectory} tar deb
for route in "$@"; do
  echo "-- $route"
  case $route in
    purify_alone) rm -f "$release"/libiwmf.so* "$release/iwmf-c.pc" ;; # another stage may have built them
    c_*) cmake --build "$release" --parallel "$jobs" --target iwmf_c ;;
  esac
  bash "$root/tests/package/consume.sh" "$route" "$release"
done
