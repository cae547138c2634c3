#!/usr/bin/env bash
# Installs what tutti's build lacks on Debian 12 or Ubuntu 24.04. It leaves the CUDA Toolkit and driver to you.
#   scripts/setup.sh [--tests]    # --tests adds what the tests, benchmarks and linters need
set -euo pipefail

[[ $# == 0 || $* == --tests ]] || { echo "usage: $0 [--tests]" >&2; exit 2; }

# AMD's compiler needs no GPU. Debian's is too old, and the tests skip it if it is missing.
rocm=$(dirname "$0")/../build/rocm
if [[ $# == 1 && ! -e $rocm/lib && ! -e ${ROCM_PATH:-/opt/rocm} ]] && command -v micromamba >/dev/null; then
    echo "setup: installing hiprtc in build/rocm" >&2
    micromamba create -y -q -p "$(realpath -m "$rocm")" -c conda-forge hip-runtime-amd=6.3.3
fi

if ! command -v apt-get >/dev/null; then
    echo "setup: no apt-get here, so nothing is installed; docs/install.md lists what is needed" >&2
    exit 0
fi

packages=(g++ cmake ninja-build make libopenmpi-dev openmpi-bin libhdf5-dev zlib1g-dev libfmt-dev
    nlohmann-json3-dev libeigen3-dev libcereal-dev libcli11-dev libtomlplusplus-dev libxxhash-dev
    ocl-icd-opencl-dev pocl-opencl-icd)
if [[ $# == 1 ]]; then
    packages+=(libgtest-dev libgmock-dev libbenchmark-dev gfortran slurmctld slurmd slurm-client munge
        libpmix-dev python3-pytest python3-h5py python3-pandas python3-matplotlib python3-jsonschema
        clang-format python3-venv python3-dev dpkg-dev file git procps environment-modules man-db iproute2)
    # Ubuntu's chromium only points to a snap, and its MPICH is not the one that the tests know.
    if grep -qx ID=debian /etc/os-release; then
        packages+=(chromium mpich libmpich-dev pkgconf clang-tidy-22)
    else
        packages+=(clang-tidy)
    fi
fi

missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "setup: these need root: ${missing[*]}. Without it, see conda-forge in docs/install.md" >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi
echo "setup: installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
