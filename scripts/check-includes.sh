#!/usr/bin/env bash
# Compiles every source file on its own, since a unity unit hides a missing include. It makes no code.
#   scripts/check-includes.sh [TARGET...]    # by default the program; `all` adds tests and benchmarks
set -euo pipefail
cd "$(dirname "$0")/.."

cmake -S . -B build-includes -G Ninja -DTUTTI_UNITY=OFF -DTUTTI_WERROR=ON -DCMAKE_BUILD_TYPE=None >/dev/null
# Nearly every file gets these through core's headers, and reading them anew is a third of the work.
printf '#include <%s>\n' functional memory optional stdexcept string variant vector >build-includes/common.h
"${CXX:-c++}" -std=c++20 -Wpedantic -x c++-header build-includes/common.h
ninja -C build-includes -t commands "${@:-tutti}" | grep -e ' -c ' | grep -v /embedded_ |
    sed 's/ -fPI[CE]//; s/ -MD -MT .* -c / -include common.h -fsyntax-only /' |
    (cd build-includes && xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 sh -c)
