#!/usr/bin/env bash
# Usage: install-runtimes.sh PREFIX
# Installs conda-forge's CPU builds of ONNX Runtime and LibTorch in PREFIX, unless they are there.
set -euo pipefail
prefix=${1:?give the folder to install in}
[[ ! -e $prefix/lib/libonnxruntime.so || ! -e $prefix/lib/libtorch.so ]] || exit 0

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba. Or install onnxruntime-cpp and libtorch in $prefix with conda." >&2
  exit 1
fi
action=create
[[ ! -d $prefix/conda-meta ]] || action=install
echo "Installing ONNX Runtime and LibTorch in $prefix"
micromamba "$action" --quiet --yes --prefix "$prefix" --channel conda-forge 'onnxruntime-cpp=*=*cpu*' 'libtorch=*=cpu*'
