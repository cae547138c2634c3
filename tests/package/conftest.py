"""Tests of the Python package, which scripts/test-python.sh runs on the installed wheel."""

import os
import subprocess
import sys

import pytest

import tutti


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    os.environ.update(
        XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache")),
        XDG_CONFIG_HOME=str(tmp_path_factory.mktemp("config")),
        TMPDIR=str(tmp_path_factory.mktemp("tmp")),
        TUTTI_SITE_DEFAULTS=os.devnull,
        SLURM_CONF=os.devnull,
        MPLBACKEND="agg",
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,tcp",
        OMPI_MCA_btl_tcp_if_include="lo",
        OMPI_MCA_oob_tcp_if_include="lo",
    )


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def python(tmp_path):
    """Starts a script in another interpreter."""

    def start(text, *flags, launcher=(), arguments=(), **options):
        (tmp_path / "script.py").write_text(text)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [*launcher, sys.executable, *flags, "script.py", *arguments]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)

    return start


@pytest.fixture(scope="session")
def has_gpu():
    listing = subprocess.run(
        [tutti._core.program(), "devices", "--backend", "cuda"], capture_output=True, text=True
    )
    return listing.returncode == 0 and "NVIDIA" in listing.stdout


@pytest.fixture(autouse=True)
def skip_without_gpu(request):
    if request.node.get_closest_marker("gpu") and not request.getfixturevalue("has_gpu"):
        pytest.skip("needs an NVIDIA GPU")
