#!/usr/bin/env bash
# Builds the wheel from build/, so that the engine is compiled only once, and installs it in a fresh
# environment outside the checkout. There it runs the package's tests and the notebook. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1

# This one stays, because the build folder refers to it from now on.
tools=$root/build/python-tools
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --no-compile nanobind==3.1.0 scikit-build-core==1.2.1

python3 -m venv --without-pip "$scratch/env"
install() { "$tools/bin/pip" --python "$scratch/env/bin/python" install --quiet --no-compile "$@"; }
{
    install numpy pandas ml_dtypes matplotlib pytest nbclient ipykernel
    # With its bytecode, since many compile processes import it.
    install --compile triton==3.6.0
} &
installing=$!

build_type=$(sed -n 's/^CMAKE_BUILD_TYPE:STRING=//p' build/CMakeCache.txt 2>/dev/null || true)
"$tools/bin/pip" wheel --quiet --no-build-isolation --no-deps --wheel-dir "$scratch" \
    -Cbuild-dir=build -Ccmake.build-type="${build_type:-Release}" .
wait "$installing"
install "$scratch"/tutti-*.whl

cd "$scratch"
export PATH=$scratch/env/bin:$PATH
unset PYTHONPATH TUTTI_PROGRAM
"$scratch/env/bin/tutti" --version
python -m pytest -q "$root/tests/package" "$@"
