"""Results of every format version open and resume, and what version 2 added shows in every output."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from harness import ROOT

VERSION_1 = ROOT / "tests/fixtures/format_1"
VERSION_2 = ROOT / "tests/fixtures/format_2"
RESUME = ("tune", "--replay", "table.json", "--strategy", "brute_force", "-o", "r.h5")

# What release 623aba2 left of RESUME, and how many of the table's 12 rows that holds.
LEFT_BY_VERSION_1 = {
    "finished within a budget": ({"r.h5": "replay_twice.h5"}, 4),
    "killed": ({"r.h5.journal": "replay_killed.h5.journal"}, 5),
    "resumed and killed": ({"r.h5": "replay_twice.h5", "r.h5.journal": "replay_twice.h5.journal"}, 7),
}

KILLER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
static void count(const char* path) {
    static int calls;
    if (strstr(path, "r.h5") && ++calls == atoi(getenv("KILL_AT"))) raise(SIGKILL);
}
int rename(const char* from, const char* to) {
    count(to);
    return ((int (*)(const char*, const char*))dlsym(RTLD_NEXT, "rename"))(from, to);
}
int unlink(const char* path) {
    count(path);
    return ((int (*)(const char*))dlsym(RTLD_NEXT, "unlink"))(path);
}
"""


def place_version_1(tutti, case):
    files, count = LEFT_BY_VERSION_1[case]
    for leftover in tutti.folder.glob("r.h5*"):
        leftover.unlink()
    for name, fixture in (files | {"table.json": "table.json"}).items():
        shutil.copyfile(VERSION_1 / fixture, tutti.folder / name)
    rows = tutti.rows("r.h5")
    assert len(rows) == count
    return rows


def assert_resumes(tutti, before):
    tutti.run(*RESUME)
    rows = tutti.rows("r.h5")
    assert rows[: len(before)] == before
    assert len({(row["block"], row["unroll"]) for row in rows}) == len(rows) == 12
    assert [path.name for path in tutti.folder.glob("r.h5*")] == ["r.h5"]


@pytest.mark.parametrize("case", LEFT_BY_VERSION_1)
def test_version_1_opens_and_resumes(tutti, case):
    before = place_version_1(tutti, case)
    recorded = json.loads((VERSION_1 / "table.json").read_text())["cache"]
    for row in before:
        wanted = recorded[f"{row['block']},{row['unroll']}"]
        if "times" in wanted:
            assert (float(row["time_ms"]), float(row["GB/s"])) == (wanted["time"], wanted["GB/s"])
        assert row["status"] == ("ok" if "times" in wanted else "compile_error")
    assert_resumes(tutti, before)
    assert tutti.best("r.h5")[0]["parameters"] == {"block": 128, "unroll": 2}
    with h5py.File(tutti.folder / "r.h5") as file:
        assert file.attrs["format_version"] == 2


@pytest.mark.parametrize("case", ["killed", "resumed and killed"])
def test_a_kill_at_any_step_of_the_migration_loses_nothing(tutti, case):
    killer = tutti.folder / "killer.so"
    subprocess.run(["cc", "-shared", "-fPIC", tutti.write("killer.c", KILLER), "-o", killer], check=True)
    for step in range(1, 20):
        before = place_version_1(tutti, case)
        if (
            tutti.run(*RESUME, code=None, env={"LD_PRELOAD": str(killer), "KILL_AT": str(step)}).returncode
            == 0
        ):
            break
        assert tutti.rows("r.h5")[: len(before)] == before
        assert_resumes(tutti, before)
    assert 5 < step < 19


def test_a_refused_resume_leaves_version_1_as_it_is(tutti):
    place_version_1(tutti, "killed")
    table = tutti.folder / "table.json"
    table.write_text(table.read_text().replace("45.25", "45.5"))
    tutti.run(*RESUME, code=2)
    (journal,) = tutti.folder.glob("r.h5*")
    assert journal.read_bytes() == (VERSION_1 / "replay_killed.h5.journal").read_bytes()


def test_a_job_keeps_the_fingerprint_that_version_1_stored(tutti):
    """The fixture's device has a made-up name, so any machine adds a campaign of its own."""
    for name in ("job.toml", "fill.c", "fill.h", "host_job.h5"):
        shutil.copyfile(VERSION_1 / name, tutti.folder / name)
    before = tutti.rows("host_job.h5")
    tutti.run("tune", "job.toml", "-o", "host_job.h5")
    rows = tutti.rows("host_job.h5")
    assert [{name: row[name] for name in before[0]} for row in rows[:3]] == before
    assert sorted(row["status"] for row in rows[3:]) == ["ok", "ok", "wrong_result"]


@pytest.fixture(params=["finished.h5", "killed.h5", "merge", "recover"])
def version_2(request, tutti):
    if request.param.endswith(".h5"):
        return VERSION_2 / request.param
    tutti.run(request.param, VERSION_2 / "killed.h5", "-o", "r.h5")
    return tutti.folder / "r.h5"


def test_tables_end_in_marks_and_extras(tutti, version_2):
    rows = tutti.rows(version_2)
    old = list(tutti.rows(VERSION_1 / "finished.h5")[0])
    added = ["estimate", "outside", "limit_s", "DRAM/B", "bound", "extra.status", "cycles", "final_audited"]
    assert list(rows[0]) == old + added
    assert [row["outside"] for row in rows] == ["true"] + ["false"] * 5
    assert [row["estimate"] for row in rows] == ["false"] * 5 + ["true"]
    assert [row["limit_s"] for row in rows] == ["", "", "2.5", "", "3", ""]
    assert rows[2]["status"] == "timeout"
    counted = json.loads(tutti.run("export", version_2, "--format", "json").stdout)[4]
    assert [counted[name] for name in added[2:]] == [3, 2**40, "memory", True, 2**63 - 1, 300]


@pytest.mark.parametrize(
    ("where", "finished_s"),
    [
        ("limit_s < 3", [2.5]),
        ("bound == 'memory' and DRAM_B == 2**40 and audited == 300", [4.5]),
        ("estimate or outside", [0.5, 6.5]),
    ],
)
def test_expressions_name_extras_and_marks(tutti, where, finished_s):
    table = tutti.run("export", VERSION_2 / "finished.h5", "--where", where).stdout
    assert [float(row["finished_s"]) for row in csv.DictReader(io.StringIO(table))] == finished_s


def test_the_winner_shows_its_extras_and_no_marked_row_is_listed(tutti):
    results = VERSION_2 / "finished.h5"
    (best,) = tutti.best(results, "--top", "10")
    assert [entry["metrics"]["GFLOP/s"] for entry in best["top"]] == [104, 101, 103]
    assert best["extras"]["audited"] == 300 and best["extras"]["bound"] == "memory"
    assert tutti.best(results, "--metric", "limit_s")[0]["metrics"]["limit_s"] == 3
    assert "bound=memory" in tutti.run("best", results).stdout
    tutti.run("report", results, "-o", "report.html")
    page = (tutti.folder / "report.html").read_text()
    assert "<button>audited</button>" in page and "<td>memory</td>" in page


@pytest.mark.parametrize("other", ["t4", "kernel-tuner"])
def test_other_tuners_get_extras_and_marks(tutti, other):
    text = tutti.run("export", VERSION_2 / "finished.h5", "--format", other).stdout
    assert '"memory"' in text and json.loads(text)
    tutti.run("import", tutti.write("out.json", text), "-o", "back.h5")
    rows = tutti.rows("back.h5")
    assert [row["limit_s"] for row in rows] == ["", "", "2.5", "", "3", ""]
    assert [row["outside"] for row in rows] == ["true"] + ["false"] * 5
    assert [row["estimate"] for row in rows] == ["false"] * 5 + ["true"]


def test_python_reads_what_version_2_added(tutti):
    tutti.run("merge", VERSION_2 / "killed.h5", "-o", "r.h5")
    with h5py.File(tutti.folder / "r.h5") as file:
        columns = {column.attrs["label"]: column for column in file["campaigns/0/trials"].values()}
        added = ["estimate", "limit_s", "DRAM/B", "bound", "extra.status", "cycles", "outside"]
        assert list(columns)[-7:] == added
        np.testing.assert_array_equal(columns["limit_s"], [np.nan, np.nan, 2.5, np.nan, 3, np.nan])
        assert list(columns["bound"].asstr()) == ["", "", "", "", "memory", ""]
        assert file["runs/0/notes/value"].asstr()[0] == "time_limit"
        attachment = file["attachments/1"]
        assert attachment.attrs["name"] == "winner.cubin"
        assert attachment["bytes"][:].tobytes().startswith(b"line 1\n\xff\xfe")


def test_the_page_names_what_version_2_added():
    page = (ROOT / "docs/results-format.md").read_text()
    names = set()
    with h5py.File(VERSION_2 / "finished.h5") as file:
        file.visit(lambda path: names.update(path.partition("/trials/")[0].split("/")))
    assert [name for name in names if not name.isdigit() and not re.search(f"[`/]{name}[`/]", page)] == []


def test_the_plot_script_leaves_out_marked_rows(tutti):
    pytest.importorskip("matplotlib")
    plot = tutti.folder / "plot.svg"
    script = ROOT / "scripts/plot_results.py"
    subprocess.run([sys.executable, script, VERSION_2 / "finished.h5", "-o", plot], check=True)
    assert "3 valid of 6, fastest 2.4 ms" in plot.read_text()


def test_every_path_works_in_a_file_of_many_campaigns(tutti):
    text = (VERSION_1 / "table.json").read_text()
    tables = [tutti.write(f"{n}.json", text.replace("4096", str(n))) for n in range(1, 81)]
    tutti.run("merge", *tables, "-o", "many.h5")
    tutti.run("merge", tables[-1], "-o", "one.h5")

    moved = ("finished_s", "device", "campaign")  # By merging.

    def contents(group):
        found = {f"@{key}": repr(value) for key, value in group.attrs.items()}
        if isinstance(group, h5py.Dataset):
            return found | {"": (group.dtype, repr(group[:]))}
        return found | {"": [(name, contents(item)) for name, item in group.items() if name not in moved]}

    with h5py.File(tutti.folder / "many.h5") as many, h5py.File(tutti.folder / "one.h5") as one:
        assert many["campaigns/79/parameters"] == many["campaigns/0/parameters"]
        assert contents(many["campaigns/79"]) == contents(one["campaigns/0"])
