# What every stage starts with. Each has its own folder, $work, under build-extended or IWMF_EXTENDED_DIR.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
extended=${IWMF_EXTENDED_DIR:-$root/build-extended}
work=$extended/$(basename "$0" .sh)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
face=$root/examples/sample/face.png
strict=(-std=c++20 -pthread -Wall -Wextra -Wpedantic -Wconversion -Werror -I "$root/include")
debian_headers=(-isystem /usr/include/eigen3)
mkdir -p "$work"

# shellcheck disable=SC2120  # with no names, it installs what the command needs
need() { bash "$root/cmake/install-packages.sh" "$@"; }

# configure FOLDER [CMAKE_ARGUMENT...]
configure() { cmake -S "$root" -B "$@" --log-level=WARNING; }

# build_and_test FOLDER [SUITE...]: the named suites, such as io or filter, or else everything.
build_and_test() {
  local folder=$1 targets=(all) pattern=.
  shift
  if (($# > 0)); then
    targets=("${@/#/test_}")
    pattern="^($(IFS='|' && echo "$*"))\$"
  fi
  cmake --build "$folder" --parallel "$jobs" --target "${targets[@]}"
  ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel "$jobs" --tests-regex "$pattern"
}

# Builds the command as a user does, into $release, which the stages share.
release=$extended/release
build_purify() {
  need
  configure "$release" -DIWMF_BUILD_TESTS=OFF
  cmake --build "$release" --parallel "$jobs" --target purify
}

# Builds the C example for this machine, to compare a cross-compiled one with.
c_example=$release/examples/purify_ppm
build_c_example() {
  configure "$release" -DIWMF_BUILD_TESTS=OFF
  cmake --build "$release" --parallel "$jobs" --target example_purify_ppm
}

# Installs ONNX Runtime and LibTorch in $runtimes.
# shellcheck source=../../.ci/runtimes.bash
source "$root/.ci/runtimes.bash"
runtimes=$IWMF_RUNTIMES
need_runtimes() { bash "$root/cmake/install-runtimes.sh" "$runtimes"; }

# Installs iwmf, with PyTorch and the extras that use it, for $python. IWMF_PYTHON may name a Python to use instead.
python=${IWMF_PYTHON:-$extended/python/bin/python}
need_python() {
  need
  [[ -x $python ]] || bash "$root/cmake/install-pytorch.sh" "$extended/python"
  local install=("$python" -m pip install --quiet --disable-pip-version-check)
  "${install[@]}" nanobind pytest scikit-build-core
  # Without isolation, the stages share one build of the native module.
  SKBUILD_BUILD_DIR=$extended/python-build "${install[@]}" --no-build-isolation "${root}[evaluate,onnx,train]"
}
