"""The results file as Python sees it, on what format version 1 could hold."""

import os
import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from harness import ROOT

FIXTURES = ROOT / "tests/fixtures/format_1"
PAGE = (ROOT / "docs/results-format.md").read_text()


@pytest.fixture(params=["as version 1 wrote it", "as written now"])
def results(request, tutti):
    path = tutti.folder / "results.h5"
    if request.param == "as written now":
        tutti.run("merge", FIXTURES / "killed.h5", "-o", path)
    else:
        shutil.copyfile(FIXTURES / "finished.h5", path)
    return path


@pytest.fixture
def copy(tutti):
    return shutil.copyfile(FIXTURES / "finished.h5", tutti.folder / "r.h5")


def contents(path):
    """Every attribute and dataset but the file's random ids."""
    found = {}

    def add(name, item):
        found.update({f"{name}@{key}": repr(value) for key, value in item.attrs.items()})
        found[name] = (item.dtype, repr(item[:])) if isinstance(item, h5py.Dataset) else list(item)

    with h5py.File(path) as file:
        file.visititems(add)
        return found | {"version": file.attrs["format_version"]}


def test_the_five_documented_lines(results, monkeypatch):
    lines = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    assert len(lines.splitlines()) == 5
    monkeypatch.chdir(results.parent)
    scope = {}
    exec(lines, scope)
    table = scope["table"]
    assert list(table.columns[:5]) == ["block", "parameter.status", "fast", "mixed", "status"]
    assert list(table.status) == ["ok", "ok", "compile_error", "ok"]
    assert list(table.block) == [32, 64, 2**60, 32] and table.block.dtype == np.int64
    assert list(table.fast) == [False, True, False, True] and table.fast.dtype == bool
    assert list(table["parameter.status"]) == ["a/b", "", "a/b", ""]
    assert list(table.mixed) == ["1", "1.0", "true", "1"]
    assert table.message[0] == "" and "café" in table.message[2]
    np.testing.assert_array_equal(table.time_ms, [2, 3, np.nan, 5])
    assert list(table["GFLOP/s"]) == [100, 101, 102, 103]
    assert list(table["metric.block"]) == [7] * 4
    assert list(table.sample_count) == [3, 3, 0, 3]


def test_the_layout_is_that_of_version_1(tutti):
    tutti.run("merge", FIXTURES / "killed.h5", "-o", "now.h5")
    assert contents(tutti.folder / "now.h5") == contents(FIXTURES / "finished.h5") | {"version": 2}


def test_the_page_names_everything_in_the_file():
    users_own = {"block", "fast", "mixed", "metric.block", "version"}
    names = {re.split("[/@]", path)[-1] for path in contents(FIXTURES / "finished.h5")} - users_own
    assert [name for name in names if not name.isdigit() and not re.search(f"[`/]{name}[`/]", PAGE)] == []


def test_the_plot_script(tutti, copy):
    pytest.importorskip("matplotlib")
    command = [sys.executable, ROOT / "scripts/plot_results.py", copy, "-o", tutti.folder / "plot.svg"]
    subprocess.run(command, check=True)
    picture = (tutti.folder / "plot.svg").read_text()
    assert "3 valid of 4, fastest 1.6 ms" in picture and "parameter.status" in picture
    tutti.write("r.h5.journal", "")
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2 and "tutti merge" in refused.stderr


def edit(change):
    def apply(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return apply


def replace(name, **dataset):
    return edit(lambda file: (file.pop(name), file.create_dataset(name, **dataset)))


SPOILERS = {
    "truncated file": lambda path: os.truncate(path, path.stat().st_size // 2),
    "fails its checksum": lambda path: os.truncate(path, path.stat().st_size - 1),
    "truncated, damaged or not": lambda path: os.truncate(path, 0),
    "not a tutti results file (file signature": lambda path: path.write_text("x,time\n" * 100),
    "No such file": lambda path: path.unlink(),
    "regular file": lambda path: (path.unlink(), os.mkfifo(path)),
    "HDF5 file, but not": lambda path: h5py.File(path, "w").close(),
    "format version 3": edit(lambda file: file.attrs.modify("format_version", 3)),
    "wrong length": replace("campaigns/0/trials/spread_ms", data=[1.0]),
    "longer than the file": replace("campaigns/0/trials/time_ms", shape=(10**12,), dtype="f8", chunks=True),
    "parameter value 9": replace("campaigns/0/points/0", data=[0, 0, 0, 9]),
    "samples are missing": replace("campaigns/0/trials/sample_count", data=[2**31] * 4),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_file_gets_one_message(tutti, copy, cause):
    SPOILERS[cause](copy)
    (message,) = tutti.run("best", "r.h5", code=2).stderr.splitlines()
    assert "r.h5" in message and cause in message


def test_an_open_reader_neither_blocks_a_writer_nor_sees_its_file_change(tutti, copy):
    with h5py.File(copy) as file:
        before = file.attrs["id"]
        tutti.run("merge", "r.h5", "-o", "r.h5", "--overwrite")
        assert list(file["campaigns/0/trials/block"][:2]) == [32, 64]
    with h5py.File(copy) as file:
        assert file.attrs["id"] != before
