#!/usr/bin/env bash
# iwmf-data, installed with pip: killed nodes, workers and jobs, S3, memory, and other libraries' pipelines.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
build_purify
need_python

SKBUILD_BUILD_DIR=$extended/python-build "$python" -m pip install --quiet --disable-pip-version-check \
  --no-build-isolation "${root}[data]" datasets flask flask-cors 'moto[s3]' psutil webdataset

export IWMF_PURIFY=$release/purify
"$python" -B -m pytest --quiet -rsP -p no:cacheprovider "$root/tests/python/data" "$@"
