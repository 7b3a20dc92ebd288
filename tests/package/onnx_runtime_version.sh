#!/usr/bin/env bash
# Usage: onnx_runtime_version.sh CMAKE
# CMake refuses ONNX Runtime 1.22 by its version, and then takes 1.23 in the same build folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cmake=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for minor in 22 23; do
  mkdir -p "$minor"/{include,lib}
  touch "$minor"/{include/onnxruntime_cxx_api.h,lib/libonnxruntime.a}
  echo "#define ORT_API_VERSION $minor" >"$minor/include/onnxruntime_c_api.h"
done
cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.21)
project(user CXX)
add_library(iwmf::iwmf INTERFACE IMPORTED)
include("$root/cmake/components.cmake")
iwmf_add_component(onnx REQUIRED)
CMAKE

if "$cmake" -B out -DOnnxRuntime_ROOT="$work/22" &>refusal.txt; then exit 1; fi
tr -s ' \n' ' ' <refusal.txt | grep 'unsuitable version "1.22", but required is at least "1.23"'
"$cmake" -B out -DOnnxRuntime_ROOT="$work/23"
