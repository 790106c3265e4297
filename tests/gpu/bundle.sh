#!/usr/bin/env bash
# bundle.sh BUILD writes BUILD/gpu-check/: the worker, runs of generated images, and check.py.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
build=$1
bundle=$build/gpu-check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fvrt() { XDG_DATA_HOME=$scratch XDG_CACHE_HOME=$scratch "$build/bin/fvrt" "$@" >/dev/null; }

rm -rf "$bundle"
"$here/../../installer/archive.sh" "$build" "$bundle"
cp "$here/check.py" "$here/../bench/peer.py" "$bundle"
fvrt demo "$scratch/demo"
fvrt train "$scratch/demo" --prepare --out "$bundle/n" --model fvrt-detr-n --size 192 --batch 8 --epochs 40
fvrt train "$scratch/demo" --prepare --out "$bundle/t" --model fvrt-detr-t --size 256 --batch 8 --minutes 1
echo "$bundle ($(du -sh "$bundle" | cut -f1)). Copy it to the GPU's machine and run: python3 check.py"
