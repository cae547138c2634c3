#!/usr/bin/env bash
# Installs what is missing, builds build/tutti and tunes an example: on the GPU if there is one, else on PoCL.
# Arguments go to cmake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
scripts/build.sh -DTUTTI_TESTS=OFF -DTUTTI_BENCH=OFF "$@"
build/tutti tune jobs/vector_add/job.toml -o build/vector_add.h5 --overwrite
echo "Next: build/tutti best build/vector_add.h5, or build/tutti init YOUR_KERNEL" >&2
