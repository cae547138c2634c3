"""Whatever a kernel does costs that one configuration."""

import pytest
from harness import ROOT
from kernels import BACKENDS, argument, by_mode, statuses, write_job

RIGHT_STATUSES = dict.fromkeys([1, 2, 3, 8], "wrong_result") | {
    0: "ok",
    4: "compile_error",
    5: "timeout",
    6: "out_of_bounds",
    7: "crash",
    9: "ok",
}
ONES = argument("y", size=256, access="write", expect="1")
C_HEADERS = "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_fault_gets_its_status(tutti, backend):
    tutti.run("tune", ROOT / "tests/cases/faults/job.toml", "-o", "r.h5", "--backend", backend)
    rows = tutti.rows("r.h5")
    assert len(rows) == 20
    for row in rows:
        assert row["status"] == RIGHT_STATUSES[int(row["mode"])], row
        assert (row["status"] == "ok") == (row["message"] == "")
    messages = {int(row["mode"]): row["message"] for row in rows}
    assert "not written" in messages[1]
    assert messages[2].startswith("y[999] is 4.") and "expected 3." in messages[2]
    assert "1 of 1000" in messages[2]
    assert "undeclared" in messages[4]
    assert "y[1000]" in messages[6]
    assert "read-only" in messages[8] and "x[0]" in messages[8]
    assert tutti.best("r.h5")[0]["parameters"]["mode"] in (0, 9)


def test_exit_abort_and_kill_are_crashes(tutti):
    body = """
        if (mode == 1) exit(0);
        if (mode == 2) { fputs("last words", stderr); abort(); }
        if (mode == 3) raise(SIGKILL);
        y[i] = 1;"""
    job = write_job(
        tutti, "host", "float* y", body, '[parameters]\nmode = "range(5)"\n' + ONES, header=C_HEADERS
    )
    rows = by_mode(tutti, job)
    assert statuses(rows) == ["ok", "crash", "crash", "crash", "ok"]
    assert "exited with code 0" in rows[1]["message"]
    assert "last words" in rows[2]["message"]


def test_a_crash_is_retried_in_a_fresh_process(tutti):
    marker = tutti.folder / "crashed"
    body = (
        f'if (mode == 1 && access("{marker}", F_OK)) {{ fclose(fopen("{marker}", "w")); abort(); }} y[i] = 1;'
    )
    job = write_job(tutti, "host", "float* y", body, "[parameters]\nmode = [0, 1]\n" + ONES, header=C_HEADERS)
    assert statuses(by_mode(tutti, job)) == ["ok", "ok"]
    assert marker.exists()


def test_a_process_that_is_killed_twice_costs_no_configuration(tutti):
    body = """
        for (int k = 0; k < 2 && mode == 1; ++k) if (mkdir(k ? "second" : "first", 0700) == 0) raise(SIGKILL);
        y[i] = 1;"""
    header = C_HEADERS + "#include <sys/stat.h>\n"
    job = write_job(tutti, "host", "float* y", body, "[parameters]\nmode = [0, 1]\n" + ONES, header=header)
    assert statuses(by_mode(tutti, job)) == ["ok", "ok"]
    assert (tutti.folder / "second").exists()


def test_a_tmpdir_that_vanishes_blames_no_configuration(tutti):
    body = (
        'if (mode == 1 && mkdir("once", 0700) == 0) { rename(getenv("TMPDIR"), "gone"); abort(); } y[i] = 1;'
    )
    header = C_HEADERS + "#include <sys/stat.h>\n"
    job = write_job(tutti, "host", "float* y", body, "[parameters]\nmode = [0, 1]\n" + ONES, header=header)
    assert "TMPDIR" in tutti.run("tune", job, "-o", "r.h5", code=1).stderr
    (tutti.folder / "tmp").mkdir(exist_ok=True)
    assert statuses(by_mode(tutti, job)) == ["ok", "ok"]


def test_a_sick_device_blames_no_configuration(tutti):
    marker = tutti.folder / "sick"
    body = f'if (mode == 1) fclose(fopen("{marker}", "w")); if (!access("{marker}", F_OK)) abort(); y[i] = 1;'
    rest = '[parameters]\nmode = "range(4)"\n' + argument("y", size=256, access="write")
    job = write_job(tutti, "host", "float* y", body, rest, header=C_HEADERS)
    result = tutti.run("tune", job, "-o", "r.h5", code=1)
    assert "ran well before" in result.stderr
    assert {row["status"] for row in tutti.rows("r.h5")} == {"ok"}


def test_a_crashing_reference_is_bad_input(tutti):
    tutti.write("reference.c", "void reference(float* y) { y[1L << 40] = 1; }")
    rest = "[parameters]\nmode = [0, 1]\n" + argument("y", size=256, access="write")
    rest += '[verify]\nreference = { file = "reference.c", function = "reference" }\n'
    job = write_job(tutti, "host", "float* y", "y[i] = 1;", rest)
    assert "the reference failed" in tutti.run("tune", job, code=2).stderr


@pytest.mark.parametrize("backend", BACKENDS)
def test_buffers_that_do_not_fit_are_bad_input(tutti, backend):
    rest = "[parameters]\nmode = [0, 1]\n" + argument("y", size="10**13", access="write", expect="1")
    job = write_job(tutti, backend, "G float* y", "y[i] = 1;", rest)
    assert tutti.run("tune", job, code=2, ranks=2).stderr.count("do not fit") == 1


# Not HIP over CUDA: a cubin lacks the notes from which HIP's path reads a signature.
@pytest.mark.parametrize("backend", ["opencl", "hip", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("signature", "cause"), [("G float* y", "takes 1 arg"), ("G float* y, long n", "'n'")]
)
def test_arguments_are_checked_against_the_signature(tutti, backend, signature, cause):
    rest = "[parameters]\nmode = [0]\n" + ONES + argument("n", "int32", value=1)
    result = tutti.run("run", write_job(tutti, backend, signature, "y[i] = 1;", rest), code=1)
    assert result.stdout.startswith("launch_error") and cause in result.stdout


def test_a_fresh_process_has_the_data_files(tutti):
    (tutti.folder / "x.bin").write_bytes(bytes(range(256)))
    # Each size has inputs of its own, so the process after the crash must read the file again.
    rest = '[parameters]\nmode = "range(4)"\n' + argument(
        "y", "uint8", size="256 + mode", access="write", expect="i % 256"
    )
    rest += argument("x", "uint8", size=256, file="x.bin")
    body = "if (mode == 1) abort(); y[i] = x[i]; if (i < mode) y[256 + i] = x[i];"
    job = write_job(tutti, "host", "unsigned char* y, const unsigned char* x", body, rest, header=C_HEADERS)
    assert statuses(by_mode(tutti, job)) == ["ok", "crash", "ok", "ok"]
