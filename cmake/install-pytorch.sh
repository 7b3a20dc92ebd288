#!/usr/bin/env bash
# Usage: install-pytorch.sh PREFIX
# Installs a Python of python3's version in PREFIX, with conda-forge's CPU build of PyTorch, unless it is there.
# pip's build would bring gigabytes of CUDA.
set -euo pipefail
prefix=${1:?give the folder to install in}
[[ ! -x $prefix/bin/python ]] || exit 0

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba. Or make a Python environment with PyTorch in $prefix." >&2
  exit 1
fi
echo "Installing PyTorch in $prefix"
version=$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "python=$version" pip pytorch-cpu torchvision
