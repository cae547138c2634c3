"""Stored failures are measured again on request, and when the limit that they ran into is raised."""

from kernels import argument

SOURCE = """
#include <stdlib.h>
#include <unistd.h>
double k(float* y) {
    if (v == 2 && getenv("CRASH")) abort();
    if (v == 2 && getenv("STALL")) sleep(60);
    for (int i = 0; i < 256; i++) y[i] = i;
    return 20 - v;
}
"""


def write_job(tutti, settings=""):
    tutti.write("k.c", SOURCE)
    head = 'kernel = { file = "k.c", function = "k", returns_time = true }\nparameters = { v = "range(3)" }\n'
    return tutti.write("job.toml", f"{head}{settings}\n{argument('y', size=256, access='write', expect='i')}")


def outcome(tutti):
    statuses = [row["status"] for row in sorted(tutti.rows("results.h5"), key=lambda row: row["v"])]
    return statuses, tutti.best("results.h5")[0]["parameters"]["v"]


def test_the_flag_and_the_key_retry_their_status(tutti):
    tutti.run("tune", write_job(tutti), env={"CRASH": "1"})
    tutti.run("tune", "job.toml", "--retry", "timeout")
    assert outcome(tutti) == (["ok", "ok", "crash"], 1)
    tutti.run("tune", write_job(tutti, 'search = { retry = ["crash"] }'))
    assert outcome(tutti) == (["ok"] * 3, 2)
    tutti.run("tune", write_job(tutti), "--overwrite", env={"CRASH": "1"})
    tutti.run("tune", "job.toml", "--retry", "timeout", "--retry", "crash", "--max-evaluations", 1)
    assert outcome(tutti) == (["ok"] * 3, 2)


def test_a_raised_run_timeout_retries_by_itself(tutti):
    tutti.run("tune", write_job(tutti, "measure = { run_timeout = 1 }"), env={"STALL": "1"})
    tutti.run("tune", "job.toml")
    assert outcome(tutti) == (["ok", "ok", "timeout"], 1)
    tutti.run("tune", write_job(tutti))
    assert outcome(tutti) == (["ok"] * 3, 2)


def test_a_raised_compile_timeout_retries_by_itself(tutti):
    job = write_job(tutti, "measure = { compile_timeout = 0.001 }")
    job.write_text(job.read_text().replace("range(3)", "range(12)"))
    tutti.run("tune", job, code=1)
    job.write_text(job.read_text().replace("measure = { compile_timeout = 0.001 }", ""))
    tutti.run("tune", job)
    assert outcome(tutti) == (["ok"] * 12, 11)


def test_only_a_failure_can_be_retried(tutti):
    assert "compile_error" in tutti.run("tune", write_job(tutti), "--retry", "ok", code=2).stderr
    refusal = tutti.run("tune", write_job(tutti, 'search = { retry = "crashed" }'), code=2).stderr
    assert "job.toml:3" in refusal and "'crashed'" in refusal


def test_a_log_gets_its_last_progress_line_once(tutti):
    log = tutti.run("tune", write_job(tutti)).stderr.splitlines()
    assert len([line for line in log if line.startswith("3/3") and "finalists" not in line]) == 1
