"""Fixtures shared by the end-to-end tests."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, BINARY_ON_MPICH, ROOT, STAND_INS, Tutti


@pytest.fixture
def tutti(request, tmp_path):
    tutti = Tutti(tmp_path)
    if hasattr(request.node, "callspec") and request.node.callspec.params.get("backend") == "hip":
        stand_in = "hip_over_cuda" if request.node.get_closest_marker("gpu") else "hip_on_cpu"
        tutti.env["ROCM_PATH"] = str(STAND_INS / stand_in)
    return tutti


@pytest.fixture
def rocm(tutti):
    """AMD's own libraries, which compile with no GPU."""
    for folder in map(Path, [os.environ.get("ROCM_PATH", "/opt/rocm"), ROOT / "build/rocm"]):
        if any(folder.glob("lib/libhiprtc.so.[67]")):
            tutti.env["ROCM_PATH"] = str(folder)
            return folder
    return pytest.skip("needs hiprtc")


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request, tutti):
    """Repeats a test with the program that is linked to each MPI."""
    if request.param == "mpich":
        if not BINARY_ON_MPICH.exists():
            pytest.skip("needs MPICH")
        tutti.binary = str(BINARY_ON_MPICH)
    return request.param


@pytest.fixture(scope="session")
def has_gpu():
    listing = subprocess.run([BINARY, "devices", "--backend", "cuda"], capture_output=True, text=True)
    return listing.returncode == 0 and "NVIDIA" in listing.stdout


@pytest.fixture(autouse=True)
def skip_without_gpu(request):
    if request.node.get_closest_marker("gpu") and not request.getfixturevalue("has_gpu"):
        pytest.skip("needs an NVIDIA GPU")
