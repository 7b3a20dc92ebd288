# Where ONNX Runtime and LibTorch are installed. IWMF_RUNTIMES may name a conda prefix that has them.
# shellcheck shell=bash
export IWMF_RUNTIMES=${IWMF_RUNTIMES:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build-runtimes}
