"""Fixtures shared by the end-to-end tests."""

import subprocess

import pytest
from harness import BINARY, BINARY_ON_MPICH, Tutti


@pytest.fixture
def tutti(tmp_path):
    return Tutti(tmp_path)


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
