"""An installed or unpacked copy works away from the checkout."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY

BUILD = Path(BINARY).parent


def install(folder):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def make_package(folder, generator, pattern):
    subprocess.run(["cpack", "-G", generator, "-B", folder], cwd=BUILD, check=True)
    (package,) = folder.glob(pattern)
    return package


def unpack_archive(folder):
    shutil.unpack_archive(make_package(folder, "TGZ", "*.tar.gz"), folder / "unpacked")
    (prefix,) = (folder / "unpacked").iterdir()
    return prefix


def unpack_deb(folder):
    if not (shutil.which("dpkg-shlibdeps") and shutil.which("file")):
        pytest.skip("needs dpkg-dev and file")
    package = make_package(folder, "DEB", "*.deb")
    needs = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert "libhdf5" in needs and "openmpi-bin" in needs
    subprocess.run(["dpkg-deb", "--extract", package, folder / "unpacked"], check=True)
    return folder / "unpacked" / "usr"


@pytest.mark.parametrize("deliver", [install, unpack_archive, unpack_deb])
def test_a_delivered_copy_tunes_its_example(tutti, deliver):
    prefix = deliver(tutti.folder / "delivery")
    shared = prefix / "share" / "tutti"
    assert (shared / "slurm" / "heterogeneous.sbatch").exists()
    assert (prefix / "share" / "doc" / "tutti" / "docs" / "job-file.md").exists()
    job = shared / "jobs" / "vector_add" / "job.toml"
    options = ["-o", "r.h5", "--max-evaluations", "1", "--set", "n=4096"]
    subprocess.run(
        [prefix / "bin" / "tutti", "tune", job, *options], cwd=tutti.folder, env=tutti.env, check=True
    )
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok"]
