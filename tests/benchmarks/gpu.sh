#!/usr/bin/env bash
# Usage: tests/benchmarks/gpu.sh FOLDER
# Packs all that gpu.py needs, on Debian or Ubuntu with a network. Copy FOLDER to the machine that has the GPU, and
# run `python FOLDER/gpu.py` there. PYTHON builds the wheel: that machine's version, or 3.12 for any later one.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
folder=${1:?give the folder to pack into}

bash "$root/cmake/install-packages.sh"
mkdir "$folder" "$folder/include"
"${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$root"
cp -r "$root/include/iwmf" /usr/include/{eigen3/Eigen,nlohmann,xtensor,xtl} "$folder/include"
cp -r "$root"/tests/benchmarks/{gpu.py,runtimes/gpu.cpp} "$root/tests/fixtures/checkpoints/files/pipeline" \
  "$root/tests/fixtures/guard/matcher.onnx" "$folder"
