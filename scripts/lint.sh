#!/usr/bin/env bash
# clang-tidy on the build's unity units, so that each heavy header is read once for a folder.
#   scripts/lint.sh [PATTERN]    # only the units whose path matches, such as '/src/store/|test_store'
# BUILD may name a folder that is configured already.
set -euo pipefail
cd "$(dirname "$0")/.."

# Version 22 skips system headers, which halves its time.
tidy=$(command -v clang-tidy-22 || echo clang-tidy)
if [[ -z ${BUILD:-} ]]; then
    BUILD=build-lint
    cmake -S . -B "$BUILD" -G Ninja -DTUTTI_UNITY=ON >/dev/null
fi
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$BUILD/compile_commands.json" |
    grep -v /embedded_ | grep -E "${1:-.}" |
    xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 "$tidy" -p "$BUILD" --quiet \
        --extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed '/ warnings\{0,1\} generated\.$/d'
