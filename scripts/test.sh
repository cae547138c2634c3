#!/usr/bin/env bash
# Installs what the tests need, builds everything in build/ and runs the tests. Arguments go to cmake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
scripts/build.sh -DTUTTI_TESTS=ON -DTUTTI_BENCH=ON "$@"
ctest --test-dir build --output-on-failure --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}"
