#!/usr/bin/env bash
# The two log-in examples on whole portraits, each with the other's files. Needs micromamba and ../shared.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
faces=$(realpath "$root/../shared/faces")
need_runtimes
need_python
"$python" -m pip install --quiet --disable-pip-version-check 'opencv-python-headless>=5'
[[ -d $work/opencv ]] || micromamba create --quiet --yes --prefix "$work/opencv" --channel conda-forge 'libopencv>=5'
configure "$work" -DCMAKE_CXX_FLAGS=-Werror -DIWMF_WITH_ONNX=ON -DOnnxRuntime_ROOT="$runtimes" -DOpenCV_ROOT="$work/opencv"
cmake --build "$work" --target login

cd "$work"
for file in "$faces"/portraits/*/0{0,1,2,3}?.jpg; do
  install -D "$file" "team/$(basename "$file" .jpg)/$(basename "${file%/*}").jpg"
done
strangers=("$faces"/portraits/genuine/1*.jpg)
in_cpp() { examples/login "$faces/mobilefacenet.onnx" "$faces/yunet.onnx" "$1"; }
in_python() { "$python" "$root/examples/login.py" "$faces/mobilefacenet.onnx" "$faces/yunet.onnx" "$1"; }
for enrol in in_cpp in_python; do
  "$enrol" team
  for check in in_cpp in_python; do
    [[ $("$check" team/001/genuine.jpg) == "Welcome, 001" ]]
    [[ $("$check" "${strangers[0]}" || true) == "Not recognised" ]]
    [[ $("$check" "$root/docs/pictures/budgets.png" || true) == "Try again: no face was found" ]]
  done
done
