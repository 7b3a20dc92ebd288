#!/usr/bin/env bash
# Usage: examples/train/builtin.sh DATA OUTPUT [gpu]
# Trains the built-in network in the folder OUTPUT, and writes its weights into the headers. DATA holds portraits/,
# photos/ and fairface/, as docs/model-card.md describes them. It needs iwmf[train] and face_recognition_models.
# With `gpu`, it goes on from the built-in weights for an hour in all, and each run takes under ten minutes of that.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
data=${1:-}
train() { iwmf-train-patch --faces "$data/portraits" --photos "$data/photos" --fairface "$data/fairface" "$@"; }

case $#:${3:-} in
2:)
  train --output "$2/first" --minutes 90
  train --output "$2" --start "$2/first" --minutes 60 --seed 1
  ;;
3:gpu) train --output "$2" --start builtin --minutes 60 --pause-after 7.5 ;;
*) echo "usage: $0 DATA OUTPUT [gpu]" >&2 && exit 2 ;;
esac
iwmf-train-embed "$2" "$root/include/iwmf/networks/builtin_weights.hpp"
