#!/usr/bin/env bash
# clang-tidy on the build's unity units, so that each heavy header is read once for a folder.
#   scripts/lint.sh [PATTERN]    # only the units whose path matches, such as '/src/store/|test_store'
set -euo pipefail
cd "$(dirname "$0")/.."

cmake -S . -B build-lint -G Ninja -DTUTTI_UNITY=ON >/dev/null
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build-lint/compile_commands.json |
    grep -v /embedded_ | grep -E "${1:-.}" |
    xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 clang-tidy -p build-lint --quiet \
        --extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed '/ warnings\{0,1\} generated\.$/d'
