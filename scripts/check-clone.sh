#!/usr/bin/env bash
# Clones a repository, builds and installs it, removes the clone, and tunes an installed example.
#   scripts/check-clone.sh GIT_URL [CMAKE_OPTION]...    # such as "file://$PWD"
set -euo pipefail

(($# > 0)) || { echo "usage: $0 GIT_URL [CMAKE_OPTION]..." >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet -- "$1" "$work/clone"
"$work/clone/scripts/build.sh" -DTUTTI_TESTS=OFF -DTUTTI_BENCH=OFF "${@:2}"
cmake --install "$work/clone/build" --prefix "$work/prefix" >/dev/null
rm -rf "$work/clone"

cd "$work"
XDG_CACHE_HOME=$work/cache prefix/bin/tutti tune prefix/share/tutti/jobs/vector_add/job.toml -o results.h5
prefix/bin/tutti best results.h5
