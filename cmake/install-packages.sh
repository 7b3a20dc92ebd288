#!/usr/bin/env bash
# Usage: install-packages.sh [PACKAGE...]
# On Debian and Ubuntu, installs what is missing of the packages that purify needs, and of those named.
# Elsewhere it does nothing, and CMake fetches the libraries that it does not find.
set -euo pipefail
command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || exit 0

# Of "a|b", either will do, and the first is installed.
wanted=(g++ cmake make libeigen3-dev libxtensor-dev libstb-dev nlohmann-json3-dev libcli11-dev zlib1g-dev libpng-dev
  'libjpeg-dev|libjpeg62-turbo-dev|libjpeg-turbo8-dev' libwebp-dev 'libcurl4-openssl-dev|libcurl4-gnutls-dev' libssl-dev
  libtiff-dev libgif-dev libheif-dev libavif-dev ca-certificates "$@")

# Newer releases have libheif's decoder for HEIC in a package of its own.
heic_decoder=libheif-plugin-libde265
offered() { [[ $(apt-cache show "$1" 2>/dev/null) == *Filename:* ]]; }

missing=()
for choice in "${wanted[@]}"; do
  IFS='|' read -ra names <<<"$choice"
  states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${names[@]}" 2>/dev/null || true)
  grep -qx installed <<<"$states" || missing+=("${names[0]}")
done
if ! dpkg-query --status "$heic_decoder" &>/dev/null && offered "$heic_decoder"; then missing+=("$heic_decoder"); fi
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Some packages are missing. Run this as root, then try again: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo "${as_root[@]}")
fi
echo "Installing with apt: ${missing[*]}"
# One broken third-party source fails the update, though the install may still work.
"${as_root[@]}" apt-get update -qq || true
# A new machine has had no list of packages until now.
if [[ " ${missing[*]} " == *" libheif-dev "* ]] && offered "$heic_decoder"; then missing+=("$heic_decoder"); fi
"${as_root[@]}" apt-get install -qq --yes --no-remove --no-install-recommends "${missing[@]}"
