#!/usr/bin/env bash
# Configures and builds in build/. Arguments go to cmake.
set -euo pipefail
cd "$(dirname "$0")/.."

# CMake reads this only for a new build folder, so one made with another generator still works.
if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
cmake -S . -B build "$@"
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
