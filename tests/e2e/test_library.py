"""Programs built against the installed package, away from the checkout."""

import re
import shutil
import subprocess

import pytest
from harness import MPIRUN, ROOT
from kernels import write_job
from test_install import install
from test_tune import OUTPUT


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and used in another, as an unpacked archive is."""
    folder = tmp_path_factory.mktemp("package")
    return install(folder / "first").rename(folder / "moved")


def build(prefix, source, folder):
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
    subprocess.run(["cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", flags], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder / source.name


@pytest.fixture(scope="module")
def embed(prefix):
    return build(prefix, prefix / "share/tutti/examples/embed", prefix.parent / "embed")


def run(tutti, *command, **variables):
    env = tutti.env | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=tutti.folder, env=env, capture_output=True, text=True, timeout=200)


def test_the_installed_example_tunes_on_the_host(tutti, embed):
    done = run(tutti, embed)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(r"best tile: (1|4|16|64), \S+ ms\nout\[1\] = 512\n", done.stdout)
    assert "4/4" in done.stderr


def test_a_library_without_its_program_is_told_where_it_is(tutti, prefix, embed):
    (tutti.folder / "lib").mkdir()
    for library in prefix.glob("lib*/**/libtutti.so*"):
        shutil.copy(library, tutti.folder / "lib")
    lost = run(tutti, embed, LD_LIBRARY_PATH="lib")
    assert lost.returncode == 1 and "name it in the variable TUTTI_PROGRAM" in lost.stderr
    other = run(tutti, embed, LD_LIBRARY_PATH="lib", TUTTI_PROGRAM="/bin/true")
    assert other.returncode == 1 and "which is not tutti" in other.stderr
    assert run(tutti, embed, LD_LIBRARY_PATH="lib", TUTTI_PROGRAM=prefix / "bin/tutti").returncode == 0


def test_part_of_an_mpi_program_tunes_over_its_own_communicator(tutti, prefix):
    source = shutil.copytree(ROOT / "tests/cases/communicator", tutti.folder / "communicator")
    program = build(prefix, source, tutti.folder / "built")
    write_job(tutti, "host", "float *y", "y[i] = i + x - x;", "[parameters]\nx = [1, 2, 3]\n" + OUTPUT)
    done = run(tutti, *MPIRUN, "-n", "3", program)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert sum("refused" in line and "'sede'" in line for line in lines) == 2
    assert lines.count("rank 0 ok=1 rows=3") == lines.count("rank 1 ok=1 rows=0") == 2
    assert "received 42" in lines


def test_the_installed_example_launches_a_bundle_that_is_inside_it(tutti, prefix):
    source = shutil.copytree(prefix / "share/tutti/examples/ship", tutti.folder / "ship")
    pins = ["--set", "n=4096", "--set", "items=4"]
    tutti.run("tune", source / "job.toml", "--backend", "opencl", *pins, "-o", "r.h5")
    tutti.run("export", "r.h5", "--format", "bundle", "-o", source / "smooth.bundle")
    program = build(prefix, source, tutti.folder / "built").with_name("smooth_opencl")
    shutil.rmtree(source)
    done = run(tutti, program)
    assert (done.returncode, done.stderr) == (0, "")
    assert "the winner on this device and problem; the binary that was timed\nwrong values: 0" in done.stdout


def test_the_runtime_says_when_it_compiles_and_throws_in_cpp(tutti, prefix):
    program = build(prefix, ROOT / "tests/cases/deployment/from-cpp", tutti.folder / "built")
    done = run(tutti, program, ROOT / "tests/fixtures/bundle_1/advance.bundle")
    assert done.stdout == "111 of 64 bytes\n'a' holds float32, but must hold int32\n"
    assert re.fullmatch(
        r"tutti: advance on .* the portable choice.*; compiled now and cached.*\n", done.stderr
    )


def test_the_runtime_needs_no_mpi_or_hdf5_and_exports_only_its_c_interface(prefix):
    (library,) = prefix.glob("lib*/**/libtutti_runtime.so")
    assert not re.search("mpi|hdf5", subprocess.check_output(["objdump", "-p", library], text=True))
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    assert "tutti_kernel_launch" in symbols and all(name.startswith("tutti_") for name in symbols)


def test_public_headers_need_only_the_standard_library(prefix):
    headers = list((prefix / "include/tutti").iterdir())
    included = {name for path in headers for name in re.findall(r'#include [<"](.*)[>"]', path.read_text())}
    own = {f"tutti/{path.name}" for path in headers}
    assert {name for name in included if "." in name} <= own | {"stddef.h"}


def test_the_library_exports_only_its_api(prefix):
    (library,) = prefix.glob("lib*/**/libtutti.so")
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True).splitlines()
    assert any("tutti::tune(" in line for line in symbols)
    assert [line for line in symbols if "tutti::" not in line or "tutti::detail" in line] == []
