#!/usr/bin/env bash
# Compiles every source file on its own, since a unity unit hides a missing include. It makes no code.
#   scripts/check-includes.sh [TARGET...]    # by default the program; `all` adds tests and benchmarks
set -euo pipefail
cd "$(dirname "$0")/.."

cmake -S . -B build-includes -G Ninja -DTUTTI_UNITY=OFF -DTUTTI_WERROR=ON -DCMAKE_BUILD_TYPE=None >/dev/null
# Nearly every file gets these through core's headers, and reading them anew is a third of the work.
printf '#include <%s>\n' functional memory optional stdexcept string variant vector >build-includes/common.h
"${CXX:-c++}" -std=c++20 -Wpedantic -x c++-header build-includes/common.h
# After a file's last line, the compiler would spend another third on instantiating templates. This stops it.
echo 'static_assert(false, "no error before this one");' >build-includes/stop.cpp

check_file() {
    local errors
    errors=$(sh -c "$1 -Wno-subobject-linkage -Wfatal-errors -fsyntax-only stop.cpp" 2>&1)
    [[ $errors == *"no error before this one"* ]] || { echo "$errors" >&2; return 1; }
}
export -f check_file

ninja -C build-includes -t commands "${@:-tutti}" | grep -e ' -c ' | grep -v /embedded_ |
    sed 's/ -fPI[CE]//; s/ -MD -MT .* -c / -include common.h -include /' |
    (cd build-includes && xargs -d '\n' -P "${JOBS:-$(nproc)}" -n 1 bash -c 'check_file "$1"' bash)
