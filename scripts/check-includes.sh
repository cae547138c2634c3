#!/usr/bin/env bash
# Compiles every source file on its own, since a unity unit hides a missing include. It makes no code.
#   scripts/check-includes.sh [TARGET...]    # by default the program; `all` adds tests and benchmarks
set -euo pipefail
cd "$(dirname "$0")/.."

cmake -S . -B build-includes -G Ninja -DTUTTI_UNITY=OFF -DTUTTI_WERROR=ON >/dev/null
ninja -C build-includes -t commands "${@:-tutti}" | grep -e ' -c ' | grep -v /embedded_ |
    sed 's/ -MD -MT .* -c / -fsyntax-only /' |
    (cd build-includes && xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 sh -c)
