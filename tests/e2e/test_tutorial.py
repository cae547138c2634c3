"""Follows docs/tutorial.md and the README as a reader would, with the files and commands on the page.

A block marked `file=NAME` is saved under that name. In a `console` block, each line after `$ ` is run.
"""

import csv
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import pytest
from harness import BINARY, ROOT, Tutti
from test_slurm import NEEDED, cluster_env  # noqa: F401 (a fixture: a cluster with its own folder and ports)

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
EXAMPLE = ROOT / "examples/tutorial"
HAS_SLURM = all(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin") for name in NEEDED)
WITHOUT_SLURM = "tutti tune job.toml -o blur.h5"
MEANT_TO_FAIL = "tutti run broken.toml"
# Whether the summary has these lines depends on the times.
OCCASIONAL_LABELS = {"Tied", "Advice"}


@dataclass
class Step:
    shown: str
    printed: str


def blocks(page):
    return re.findall(r"^```(.*?)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def marked_blocks(page, mark):
    return {info.split("=")[1]: text for info, text in blocks(page) if f" {mark}=" in info}


def labels(summary):
    return set(re.findall(r"^ *([A-Z][a-z]+(?: [a-z]+)?)  ", summary, re.MULTILINE)) - OCCASIONAL_LABELS


class Reader(Tutti):
    def __init__(self, folder, slurm_env=None):
        super().__init__(folder)
        self.has_slurm = slurm_env is not None
        self.steps = {}
        (self.folder / "bin").mkdir()
        (self.folder / "bin/tutti").symlink_to(Path(BINARY).resolve())
        self.env = {name: text for name, text in self.env.items() if not name.startswith(("SLURM", "SBATCH"))}
        self.env |= {"PATH": f"{self.folder}/bin:{self.env['PATH']}", "checkout": str(ROOT)}
        self.env |= slurm_env or {}

    def shell(self, command, code=0):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert done.returncode == code, f"{command}\n{done.stdout}"
        return done.stdout

    def submit(self, command):
        if not self.has_slurm:
            return self.shell(WITHOUT_SLURM)
        printed = self.shell(command)
        deadline = time.monotonic() + 240
        while queue := self.shell("squeue --noheader"):
            assert time.monotonic() < deadline, queue
            time.sleep(0.5)
        return printed

    def type_in(self, command):
        if command.startswith("tutti submit"):
            return self.submit(command)
        return self.shell(command, code=1 if command.startswith(MEANT_TO_FAIL) else 0)

    def follow(self, page):
        for info, text in blocks(page):
            if " file=" in info:
                self.write(info.split("=")[1], text)
            elif info == "console":
                for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    command, shown = entry.split("\n", 1)
                    self.steps[command] = Step(shown, self.type_in(command))
        return self

    def step(self, start):
        (found,) = [step for command, step in self.steps.items() if command.startswith(start)]
        return found


@pytest.fixture(scope="module")
def reader(request, tmp_path_factory):
    slurm_env = request.getfixturevalue("cluster_env") if HAS_SLURM else None
    return Reader(tmp_path_factory.mktemp("tutorial"), slurm_env).follow(TUTORIAL)


def test_the_example_folder_holds_the_files_of_the_page():
    files = marked_blocks(TUTORIAL, "file")
    assert files == {name: (EXAMPLE / name).read_text() for name in ["blur.cl", "job.toml", "reference.c"]}
    assert marked_blocks(TUTORIAL, "from")["app.c"] in (EXAMPLE / "app.c").read_text()
    assert f"`{WITHOUT_SLURM}`" in TUTORIAL


@pytest.mark.parametrize("start", ["tutti init", "tutti check"])
def test_output_is_as_shown(reader, start):
    assert reader.step(start).printed == reader.step(start).shown


@pytest.mark.parametrize("start", ["tutti tune", "tutti best"])
def test_summaries_have_the_lines_shown(reader, start):
    step = reader.step(start)
    assert {"Winner", "Gain"} <= labels(step.shown) <= labels(step.printed)
    assert re.search(r"Tried .*", step.shown)[0] in step.printed


def test_run_passes_the_kernel_and_catches_the_bug(reader):
    assert reader.step("tutti run job.toml").printed.startswith("ok on ")
    broken = reader.step(MEANT_TO_FAIL)
    assert broken.printed.startswith("out_of_bounds on ")
    assert broken.printed.splitlines()[1:] == broken.shown.splitlines()[1:]


@pytest.mark.skipif(not HAS_SLURM, reason=f"needs {', '.join(NEEDED)}; the other steps ran without Slurm")
def test_the_slurm_job_resumes_on_two_ranks(reader):
    job = reader.step("tutti submit").printed.split()[-1]
    assert "JobState=COMPLETED" in reader.shell(f"scontrol show job {job}")
    with h5py.File(reader.folder / "blur.h5") as results:
        assert [run.attrs["ranks"] for run in results["runs"].values()] == [1, 2]


def test_the_whole_space_is_verified_and_reported(reader):
    assert "done" in reader.step("tutti status").printed
    rows = list(csv.DictReader((reader.folder / "blur.csv").read_text().splitlines()))
    assert [row["status"] for row in rows if row["campaign"] == "0"] == ["ok"] * 9
    assert {row["final_status"] for row in rows} <= {"ok", ""}
    assert "Which parameters matter" in (reader.folder / "blur.html").read_text()


def test_the_application_runs_the_winner(reader):
    app = reader.step("./app")
    options, *verdicts = app.printed.splitlines()
    winners = [
        " ".join(f"-D{name}={value}" for name, value in campaign["parameters"].items())
        for campaign in reader.best("blur.h5")
    ]
    assert options.removeprefix("options: ") in winners
    assert (
        verdicts == app.shown.splitlines()[1:] == ["tuned for this device and size: yes", "wrong pixels: 0"]
    )


def test_the_job_in_the_readme(tmp_path):
    reader = Reader(tmp_path).follow((ROOT / "README.md").read_text())
    step = reader.step("tutti tune")
    assert {"Winner", "Gain"} <= labels(step.shown) <= labels(step.printed)
    assert {row["status"] for row in reader.rows("transpose.h5")} == {"ok"}
