#!/usr/bin/env bash
# Holds each call, constant and struct that tutti assumes of HIP against ROCm's own headers.
#   scripts/check-hip-headers.sh /opt/rocm/include
set -euo pipefail
[[ $# == 1 ]] || { echo "usage: $0 FOLDER_THAT_HOLDS_hip/hip_runtime_api.h" >&2; exit 2; }
root=$(dirname "$0")/..

"${CXX:-c++}" -std=c++20 -fsyntax-only -I "$root/src" -I "$root/include" -isystem "$1" \
    "$root/tests/stand_ins/hip_headers.cpp"
echo "The headers in $1 agree."
