#!/usr/bin/env bash
# Usage: tests/python/run.sh [PYTEST_ARGUMENT...]
# Builds purify and the native module in build/, or IWMF_BUILD_DIR, and runs the quick tests, or else those named.
# Python, with PyTorch for the CPU, goes in that folder's name plus -python. IWMF_PYTHON may name one to use instead.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${IWMF_BUILD_DIR:-$root/build}")
python=${IWMF_PYTHON:-$build-python/bin/python}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
install() { "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --no-compile "$@"; }
cd "$root"

bash cmake/install-packages.sh catch2
[[ -n ${IWMF_PYTHON:-} ]] || bash cmake/install-pytorch.sh "$build-python"
install 'nanobind>=3.1,<4' tomli
requirements=$("$python" -c '
import pathlib, tomli
file = tomli.loads(pathlib.Path("pyproject.toml").read_text())
names = sum(file["project"]["optional-dependencies"].values(), file["dependency-groups"]["test"])
print(*(name for name in names if not name.startswith("iwmf[")), sep="\n")')
mapfile -t requirements <<<"$requirements"
install "${requirements[@]}" & # the module is one unit, which leaves a CPU for this
installing=$!
cmake -S . -B "$build" --log-level=WARNING -DIWMF_BUILD_TESTS=ON -DIWMF_BUILD_PYTHON=ON \
  -DPython_EXECUTABLE="$(command -v "$python")"
cmake --build "$build" --parallel "$jobs" --target iwmf_python python_reference purify
wait "$installing"

export PYTHONPATH=$build/python IWMF_REFERENCE=$build/tests/python/python_reference IWMF_PURIFY=$build/purify
pytest=("$python" -m pytest --quiet -rfEs)
(($# == 0)) || exec "${pytest[@]}" "$@"

# A process for each folder: some start threads and set variables, which the tests of forking must not inherit.
status=0
for folder in tests/python/*/ tests/docs/ tests/released/*/; do
  compgen -G "${folder}test_*.py" >/dev/null || continue
  echo "-- $folder"
  "${pytest[@]}" -m 'not slow' --ignore "${folder}slow" "$folder" || status=1
done
exit "$status"
