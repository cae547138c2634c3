"""An installed or unpacked copy works away from the checkout."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, ROOT
from test_tune import host_job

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


def test_the_module_file_gives_the_program_its_man_pages_and_completion(tutti):
    start = Path("/usr/share/modules/init/bash")
    if not (start.exists() and shutil.which("man")):
        pytest.skip("needs environment-modules and man-db")
    prefix = install(tutti.folder / "prefix")
    recipe = (prefix / "share/tutti/packaging/modulefile").read_text()
    tutti.write("modules/tutti/1", recipe.replace("/opt/tutti", str(prefix)))
    script = f"""
        . {start}; module use modules; module load tutti
        command -v tutti; man tutti-tune
        . prefix/share/bash-completion/completions/tutti
        COMP_WORDS=(tutti tune --max-e); COMP_CWORD=2; _tutti; echo "flag: ${{COMPREPLY[*]}}"
        COMP_WORDS=(tutti doc); COMP_CWORD=1; _tutti; echo "command: ${{COMPREPLY[*]}}"
    """
    shown = subprocess.check_output(["bash", "-ec", script], cwd=tutti.folder, text=True)
    assert shown.startswith(f"{prefix}/bin/tutti\n") and "Start afresh instead of resuming" in shown
    assert shown.endswith("flag: --max-evaluations\ncommand: doctor\n")
    assert (prefix / "share/doc/tutti/docs/../examples/embed").is_dir()


def test_the_version_and_the_results_name_the_commit(tutti):
    commit = tutti.run("--version").stdout.split(", commit ")[1].strip()
    if (ROOT / ".git").exists():
        subprocess.run(["git", "cat-file", "-e", commit.removesuffix("-dirty")], cwd=ROOT, check=True)
    tutti.run("tune", host_job(tutti))
    assert commit.encode() in (tutti.folder / "results.h5").read_bytes()
