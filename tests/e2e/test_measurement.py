"""What is timed, and how often."""

import pytest
from harness import ROOT
from kernels import BACKENDS, argument, by_mode, write_job

ONE = argument("y", "int32", size=1, access="write", expect="1")


def write_self_timed_job(tutti, body, rest):
    header = "#include <fcntl.h>\n#include <unistd.h>\n"
    tutti.write("timed.c", f"{header}double timed(int* y) {{ *y = 1; {body} }}")
    kernel = '[kernel]\nfile = "timed.c"\nfunction = "timed"\nreturns_time = true\n'
    return tutti.write("job.toml", kernel + rest + ONE)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_kernel_may_use_up_its_input(tutti, backend):
    tutti.run(
        "tune", ROOT / "tests/cases/in-place/job.toml", "-o", "r.h5", "--backend", backend, "--samples", 2
    )
    rows = tutti.rows("r.h5")
    assert [row["status"] for row in rows] == ["ok"] * 4


@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_every_timed_launch_starts_from_the_filled_buffer(tutti, backend):
    # A launch on a used buffer never ends.
    rest = "[parameters]\nmode = [0, 1]\n" + argument("y", size=256, access="read_write", fill=1, expect="2")
    rest += "[measure]\nrun_timeout = 4\n"
    job = write_job(tutti, backend, "G volatile float* y", "while (y[i] != 1) {} y[i] = 2 + 0 * mode;", rest)
    assert [row["status"] for row in by_mode(tutti, job).values()] == ["ok", "ok"]


def test_no_launch_sees_a_used_buffer(tutti):
    rest = "[parameters]\nmode = [0, 1]\n" + argument("y", size=256, access="read_write", fill=1, expect="2")
    job = write_job(tutti, "host", "float* y", "if (y[i] != 1) __builtin_trap(); y[i] += 1 + 0 * mode;", rest)
    assert [row["status"] for row in by_mode(tutti, job).values()] == ["ok", "ok"]


def test_losers_are_cut_short_unless_the_count_is_fixed(tutti):
    job = write_self_timed_job(tutti, "return mode == 0 ? 1.5 : 40;", '[parameters]\nmode = "range(6)"\n')
    rows = by_mode(tutti, job)
    assert (float(rows[0]["time_ms"]), rows[0]["cut_short"]) == (1.5, "false")
    assert "true" in {row["cut_short"] for row in rows.values()}
    rows = by_mode(tutti, job, "--samples", 7, "--overwrite")
    assert {row["cut_short"] for row in rows.values()} == {"false"}


def test_a_lucky_configuration_loses_the_final(tutti):
    lucky = tutti.folder / "lucky"
    # Mode 1 looks fast only the first time that it is loaded.
    body = (
        f'static int first = -1; if (first < 0) first = mode && open("{lucky}", O_CREAT | O_EXCL, 0600) >= 0;'
    )
    job = write_self_timed_job(
        tutti, body + " return mode == 0 ? 2 : first ? 1 : 3;", "[parameters]\nmode = [0, 1]\n"
    )
    assert float(by_mode(tutti, job)[1]["time_ms"]) == 1
    best = tutti.best("r.h5")[0]
    assert (best["parameters"], best["time_ms"]) == ({"mode": 0}, 2)


def test_ranks_that_share_a_device_never_run_at_once(tutti):
    busy = tutti.folder / "busy"
    body = f"""
        int file = open("{busy}", O_CREAT | O_EXCL, 0600);
        if (file < 0) {{ *y = 0; return 1; }}
        usleep(3000); close(file); unlink("{busy}"); return 1;"""
    job = write_self_timed_job(tutti, body, '[parameters]\nmode = "range(30)"\n')
    tutti.run("tune", job, "-o", "r.h5", ranks=3)
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok"] * 30


def test_error_is_a_metric(tutti):
    rest = "[parameters]\nmode = [0, 1]\n" + argument("y", size=256, access="write", expect="4", rtol=0.5)
    job = write_job(tutti, "host", "float* y", "y[i] = 4 + mode;", rest + "[measure]\nerror = true\n")
    rows = by_mode(tutti, job)
    assert [float(rows[mode]["error"]) for mode in (0, 1)] == [0, 0.25]


@pytest.mark.gpu
def test_a_cold_cache_works_and_sensors_are_recorded(tutti):
    count = 1 << 21
    rest = "[parameters]\nmode = [0]\n" + argument("y", size=count, access="write", expect="x[i]")
    rest += argument("x", size=count, fill="random") + "[measure]\nenergy = true\nenergy_seconds = 0.3\n"
    job = write_job(tutti, "cuda", "float* y, const float* x", "y[i] = x[i];", rest, count=count)
    job.write_text(job.read_text().replace("block = [32]", "block = [512]"))
    warm = by_mode(tutti, job)[0]
    cold = by_mode(tutti, job, "--cache", "cold", "--overwrite")[0]
    assert (warm["status"], cold["status"]) == ("ok", "ok")
    assert int(warm["registers"]) > 0 and int(warm["clock_mhz"]) > 0 and int(warm["temperature_c"]) > 0
    assert 10 < float(warm["power_w"]) < 2000
