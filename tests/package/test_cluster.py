import os
import subprocess
from pathlib import Path

import doubling
import pytest
from doubling import finished, statuses

import tutti

MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "2"]
SCRIPT = f"""
import sys; sys.path.append({os.path.dirname(__file__)!r})
import doubling, numpy as np, tutti
x = np.random.rand(16).astype(np.float32)
def tune(verifier):
    arguments = dict(y=tutti.output(x), x=x, n=16)
    keys = dict(verifier=verifier, settings=doubling.NO_FINAL)
    return tutti.tune(lambda p: doubling.SOURCE, "twice", arguments, dict(p=[2, 1, 3, 5, 6, 7]), **keys)
results = tune(lambda y, x: np.allclose(y, 2 * x))
report = [results.best, results.trials["status"].value_counts()["ok"]]
try:
    tune(lambda y: np.allclose(y, 2 * x))
except tutti.InputError as error:
    report.append(error)
print(*report, file=open(f"rank{{tutti.rank()}}.txt", "w"))
"""


def test_under_mpirun_every_rank_gets_the_results_of_rank_0s_job(python):
    finished(python(SCRIPT, launcher=MPIRUN))
    for rank in (0, 1):
        assert Path(f"rank{rank}.txt").read_text().startswith("{'p': 1} 5 the verifier <lambda> differs")


def test_a_saved_job_runs_anywhere_and_resumes_what_python_began(tmp_path_factory):
    Path("k.c").write_text('#include "body.h"\n')
    Path("body.h").write_text(doubling.SOURCE)
    job = doubling.job([2, 1, 3, 4], "k.c", restrictions=lambda p: p != 4)
    folder = tmp_path_factory.mktemp("elsewhere")
    tutti.tune(job, max_evaluations=1, output=folder / "r.h5")
    job.save(folder)
    Path("body.h").unlink()
    subprocess.run([tutti._core.program(), "tune", "job.toml", "-o", "r.h5"], cwd=folder, check=True)
    assert statuses(tutti.open(folder / "r.h5")) == {1: "ok", 2: "ok", 3: "wrong_result"}
    assert tutti.tune(folder / "job.toml", output=folder / "r.h5").best == {"p": 1}
    with pytest.raises(tutti.InputError, match="job.toml exists"):
        doubling.job().save(folder)


def test_what_cannot_travel_is_refused_by_name():
    def my_check(y):
        return True

    with pytest.raises(tutti.InputError, match="the verifier .*my_check, the metric 'speed'"):
        doubling.job(verifier=my_check, metrics={"speed": lambda time_ms: 1 / time_ms}).save("job")
    assert not Path("job").exists()


def test_submit_saves_the_job_and_passes_the_flags():
    script = doubling.job().submit("job", nodes=3, cpus=2, time="1:00", dry_run=True)
    assert "--nodes=3" in script and "job.toml" in script
    assert Path("job/x.bin").read_bytes() == doubling.X.tobytes()
    assert script.job_id is None


def test_submit_gives_the_jobs_id(monkeypatch):
    Path("sbatch").write_text("#!/bin/sh\ncat > /dev/null; echo '4711;cluster'\n")
    Path("sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd(), prepend=os.pathsep)
    submitted = doubling.job().submit("job", cpus=2, time="1:00", no_check=True)
    assert submitted.job_id == 4711
    assert submitted == "Submitted batch job 4711\n"
