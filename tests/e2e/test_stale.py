"""Neither the cache nor a resume outlives a change to anything that a compiler or linker read."""

import shutil
import subprocess

import pytest
from harness import ROOT

TUNE = ("tune", "job.toml", "-o", "r.h5")


@pytest.fixture(autouse=True)
def case(tutti):
    shutil.copytree(ROOT / "tests/cases/changed-library", tutti.folder, dirs_exist_ok=True)


def build_library(tutti, folder, factor, name="libfactor.a"):
    place = tutti.folder / folder
    place.mkdir(exist_ok=True)
    subprocess.run(["cc", "-c", "-fPIC", f"-DFACTOR={factor}", "../factor.c"], cwd=place, check=True)
    tool = ["ar", "rcD"] if name.endswith(".a") else ["cc", "-shared", "-o"]
    subprocess.run([*tool, name, "factor.o"], cwd=place, check=True)
    return str(place)


def set_options(tutti, options, prefix=""):
    tutti.write("job.toml", (tutti.folder / "job.toml").read_text().replace('"-lfactor"', options))
    tutti.write("k.c", prefix + (tutti.folder / "k.c").read_text())


def assert_is_stale(tutti, name):
    assert name in tutti.run(*TUNE, code=2).stderr
    tutti.run(*TUNE, "--overwrite")
    assert {row["v"]: row["status"] for row in tutti.rows("r.h5")} == {"0": "ok", "1": "wrong_result"}


def test_a_swapped_library_is_named_but_a_moved_one_is_no_change(tutti):
    tutti.env["LIBRARY_PATH"] = build_library(tutti, "one", 2)
    tutti.run(*TUNE)
    tutti.run(*TUNE, "--overwrite")
    assert {row["program"] for row in tutti.rows("r.h5")} == {"cached"}
    tutti.env["LIBRARY_PATH"] = str((tutti.folder / "one").rename(tutti.folder / "moved"))
    tutti.run(*TUNE)
    tutti.env["LIBRARY_PATH"] = build_library(tutti, "two", 3)
    assert_is_stale(tutti, "libfactor.a")


def test_a_library_that_now_comes_earlier_in_the_search(tutti):
    tutti.env["LIBRARY_PATH"] = f"{tutti.folder}/early:{build_library(tutti, 'late', 2)}"
    tutti.run(*TUNE)
    build_library(tutti, "early", 3)
    assert_is_stale(tutti, "libfactor.a")


def test_a_shared_object_in_a_folder_of_the_job(tutti):
    tutti.env["LD_LIBRARY_PATH"] = build_library(tutti, "lib", 2, "libfactor.so")
    set_options(tutti, '"-Llib", "-lfactor"')
    tutti.run(*TUNE)
    build_library(tutti, "lib", 3, "libfactor.so")
    assert_is_stale(tutti, "libfactor.so")


def test_the_header_of_a_source_among_the_options(tutti):
    tutti.write("more.c", '#include "value.h"\nint factor(void) { return FACTOR; }\n')
    tutti.write("value.h", "#define FACTOR 2\n")
    set_options(tutti, '"more.c"')
    tutti.run(*TUNE)
    tutti.write("value.h", "#define FACTOR 3\n")
    assert_is_stale(tutti, "value.h")


@pytest.mark.parametrize("route", ["CPATH", "-isystem", "-imacros"])
def test_a_header_from_outside_the_job(tutti, route):
    header = tutti.write("outside/value.h", "#define FACTOR 2\n")
    options = {"-isystem": f'"-isystem", "{header.parent}"', "-imacros": f'"-imacros", "{header}"'}
    include = "" if route == "-imacros" else "#include <value.h>\n"
    set_options(tutti, options.get(route, ""), include + "int factor(void) { return FACTOR; }\n")
    if route == "CPATH":
        tutti.env["CPATH"] = str(header.parent)
    tutti.run(*TUNE)
    header.write_text("#define FACTOR 3\n")
    assert_is_stale(tutti, "value.h")


def test_a_system_header_may_be_updated_but_not_shadowed(tutti):
    system = tutti.write("system/ctype.h", "#define FACTOR 2\n")
    tutti.env |= {"CC": f"cc -isystem {system.parent}", "CPATH": str(tutti.folder / "module")}
    set_options(tutti, "", "#include <ctype.h>\nint factor(void) { return FACTOR; }\n")
    tutti.run(*TUNE)
    system.write_text("#define FACTOR (1 + 1)\n")
    tutti.run(*TUNE)
    tutti.write("module/ctype.h", "#define FACTOR 3\n")
    assert_is_stale(tutti, "ctype.h")


def test_the_cache_holds_a_bounded_number_of_files(tutti):
    shutil.copytree(ROOT / "tests/cases/sick-node", tutti.folder, dirs_exist_ok=True)
    tutti.run(*TUNE, env={"TUTTI_CACHE_FILES": "5"})
    assert 1 <= sum(path.is_file() for path in (tutti.folder / "cache/tutti").rglob("*")) <= 5
