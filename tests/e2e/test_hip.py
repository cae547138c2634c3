"""What is particular to HIP: running on a stand-in for ROCm, and compiling with AMD's own hiprtc."""

import os
import re

import pytest
from harness import BINARY, ROOT, STAND_INS
from kernels import HIP, argument, by_mode, statuses, write_job

ONES = argument("y", size=256, access="write", expect="1")
MODES = "[parameters]\nmode = [0, 1]\n[measure]\nsamples = 2\n"
# Two halves of an MI250X, and a card of another kind.
CARDS = "MI250X gfx90a:xnack- 0000:c1:00.0 MI250X gfx90a:xnack- 0000:c6:00.0 Radeon gfx1100 0001:c1:00.0"


@pytest.fixture(autouse=True)
def on_the_stand_in(tutti, tmp_path_factory):
    tutti.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "hip-cache")
    if tutti.env["ROCM_PATH"] == os.devnull:
        tutti.env["ROCM_PATH"] = str(STAND_INS / "hip_on_cpu")


def ones_job(tutti, rest=MODES, body="y[i] = 1 + 0 * mode;", header=""):
    return write_job(tutti, "hip", "float* y", body, rest + ONES, header=header)


def test_without_rocm_the_mend_is_named(tutti):
    tutti.env["ROCM_PATH"] = str(tutti.folder)
    assert "set ROCM_PATH" in tutti.run("tune", ones_job(tutti), code=1).stderr


def test_the_list_of_devices_says_that_no_amd_card_has_run_it(tutti):
    assert "has not yet run on AMD hardware" in tutti.run("devices").stdout
    assert "has not yet run on AMD hardware" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("backend", HIP)
def test_a_run_resumes(tutti, backend):
    job = ones_job(tutti, '[parameters]\nmode = "range(4)"\n[measure]\nsamples = 2\n')
    first = by_mode(tutti, job, "--max-evaluations", 2)
    both = by_mode(tutti, job)
    assert len(first) == 2 and statuses(both) == ["ok"] * 4 and len(tutti.rows("r.h5")) == 4
    assert {row["backend"] for row in both.values()} == {"hip"}
    assert all(both[mode]["finished_s"] == row["finished_s"] for mode, row in first.items())


def test_results_resume_after_the_source_is_named_for_hip_too(tutti):
    tutti.write(
        "k.cu", '#include "tutti_prelude.h"\nKERNEL void k(GLOBAL float* y) { y[GLOBAL_ID_X] = 1; }\n'
    )
    job = '[kernel]\nfile = { opencl = "k.cu" }\nfunction = "k"\nproblem_size = 256\nblock = 32\n'
    rest = "[parameters]\nmode = [0]\n[measure]\nsamples = 2\n" + ONES
    tutti.run("tune", tutti.write("job.toml", job + rest), "-o", "r.h5")
    tutti.write("job.toml", job.replace(" }", ', hip = "k.cu" }') + rest)
    tutti.run("tune", "job.toml", "-o", "r.h5", "--backend", "hip")
    assert sorted(row["backend"] for row in tutti.rows("r.h5")) == ["hip", "opencl"]
    tutti.write("other.cu", (tutti.folder / "k.cu").read_text())
    tutti.write("job.toml", job.replace(" }", ', hip = "other.cu" }') + rest)
    assert "the kernel's hip files" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr


@pytest.mark.parametrize("error", [700, 710, 719])
def test_a_fault_that_the_driver_reports_only_once_is_a_crash(tutti, error):
    body = f"y[i] = 1; if (mode == 1) stand_in_fault({error});"
    rows = by_mode(tutti, ones_job(tutti, body=body))
    assert statuses(rows) == ["ok", "crash"] and "an injected fault" in rows[1]["message"]


@pytest.mark.parametrize("call", ["hipGetDeviceCount", "hipModuleLoadData", "hipGraphLaunch"])
def test_a_failing_driver_crowns_nothing_and_is_quoted(tutti, call):
    done = tutti.run("tune", ones_job(tutti), "-o", "r.h5", env={"STAND_IN_FAULT": f"{call} 999"}, code=1)
    assert "an injected fault" in done.stderr + done.stdout and "re-timed" not in done.stdout
    assert statuses(by_mode(tutti, "job.toml", "--retry", "launch_error")) == ["ok", "ok"]


def bound_addresses(tutti, ranks, **variables):
    listing = tutti.run("devices", "--backend", "hip", ranks=ranks, env={"STAND_IN_CARDS": CARDS} | variables)
    return re.findall(r"^  \* hip.*-pci-(\S+)$", listing.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("variables", "addresses"),
    [
        ({}, ["0000:c1:00.0", "0000:c6:00.0", "0001:c1:00.0"]),
        ({"ROCR_VISIBLE_DEVICES": "2,1"}, ["0000:c6:00.0", "0001:c1:00.0"]),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "1"}, ["0000:c6:00.0"]),
    ],
)
def test_each_visible_device_is_driven_once(tutti, variables, addresses):
    assert sorted(bound_addresses(tutti, 3, **variables)) == addresses


def test_lists_that_leave_no_device_are_explained(tutti):
    env = {"STAND_IN_CARDS": CARDS, "ROCR_VISIBLE_DEVICES": "2", "HIP_VISIBLE_DEVICES": "2"}
    assert "unset HIP_VISIBLE_DEVICES" in tutti.run("tune", ones_job(tutti), env=env, code=1).stderr


def test_ranks_that_each_see_a_device_0_run_on_their_own(tutti):
    log = tutti.folder / "log"
    tutti.env |= {"STAND_IN_CARDS": CARDS, "STAND_IN_LOG": str(log)}
    command = ["tune", ones_job(tutti), "-o", "r.h5"]
    second = [":", "-n", 1, "-x", "ROCR_VISIBLE_DEVICES=2", BINARY, *command]
    tutti.run(*command, *second, ranks=1, env={"ROCR_VISIBLE_DEVICES": "1"})
    assert set(log.read_text().split()) == {"0000:c6:00.0", "0001:c1:00.0"}
    winners = sorted(winner["device"] for winner in tutti.best("r.h5"))
    assert winners == ["MI250X gfx90a, 2 units", "Radeon gfx1100, 2 units"]


@pytest.mark.parametrize("backend", HIP)
def test_the_owner_of_a_card_can_try_every_kind_of_fault(tutti, backend):
    # With a frozen clock, the stand-in's verdict does not depend on the machine's load.
    done = tutti.run(
        "doctor", "--backend", "hip", "--thorough", env={"STAND_IN_FAULT": "frozen_clock 1"}, code=None
    )
    report, is_frozen = done.stdout, "Stand-in" in done.stdout
    assert done.returncode == report.count("FAULT") == report.count("cannot be trusted") == int(is_frozen)
    for status in ["wrong_result", "out_of_bounds", "compile_error", "crash", "timeout"]:
        assert re.search(rf"^ok .*: {status}$", report, re.MULTILINE)
    assert "HIP 6.3" in report and "warp_size=" in report


def test_the_doctor_fails_a_driver_that_does_not_launch(tutti):
    done = tutti.run("doctor", "--backend", "hip", env={"STAND_IN_FAULT": "hipGraphLaunch 1"}, code=1)
    assert "an injected fault" in done.stdout


def test_hiprtc_reports_registers_spills_and_shared_memory(tutti, rocm):
    body = """__shared__ float s[50]; s[i % 50] = y[i]; __syncthreads();
        float own[mode ? 3000 : 1]; for (int k = 0; k < (mode ? 3000 : 1); ++k) own[k] = y[k];
        y[i] = s[(i + 1) % 50] + own[mode * (int)y[0]];"""
    lean, spilling = tutti.run("check", ones_job(tutti, body=body), "--set", "mode=0,1").stdout.splitlines()[
        1::2
    ]
    assert re.fullmatch(r"  uses \d+ registers and 200 bytes of static shared memory", lean)
    assert 12000 <= int(re.search(r"(\d+) bytes of stack", spilling)[1]) < 13000


@pytest.mark.parametrize(("target", "width"), [("gfx90a:xnack-", 64), ("gfx1100", 32)])
def test_hiprtc_takes_names_that_its_own_header_uses(tutti, rocm, target, width):
    header = '#include <hip/hip_runtime.h>\n#include <cstdint>\n#include "tutti_prelude.h"\n'
    body = f"static_assert(B + T == 260 && TUTTI_WARP_SIZE == {width} && W == {width}); y[i] = uint32_t(1);"
    body += "if (y != NULL) y[hipThreadIdx_x] = hipGridDim_z;"
    rest = 'options = ["-DT=4", "-DW={device.warp_size}"]\n[parameters]\nB = [256]\n'
    assert target in tutti.run("check", ones_job(tutti, rest, body, header), "--arch", target).stdout


def test_hiprtc_is_never_given_an_unknown_target(tutti, rocm):
    refusal = tutti.run("check", ones_job(tutti), "--arch", "gfx999", code=2).stderr
    assert "does not know the target gfx999" in refusal and "ROCM_PATH" in refusal


def test_hiprtc_names_the_users_line_and_sees_types(tutti, rocm):
    errors = tutti.run("check", ones_job(tutti, body="y[i] = undeclared;"), code=1).stderr
    assert "kernel.hip:5:" in errors and "comgr-" not in errors
    job = write_job(tutti, "hip", "Real* y", "y[i] = mode;", MODES + ONES, header="typedef double Real;\n")
    assert "is a pointer to float64" in tutti.run("check", job, code=2).stderr


def test_hiprtc_explains_host_code(tutti, rocm):
    job = ones_job(tutti, header="int main() { float* y; return hipMalloc(&y, 4); }\n")
    assert "takes no host code" in tutti.run("check", job, code=1).stderr


def test_check_tells_what_hip_lacks(tutti):
    job = ones_job(tutti, 'needs = ["energy"]\n' + MODES)
    assert "cannot run on gfx90a: the job needs energy" in tutti.run("check", job).stderr


def test_a_rank_with_no_card_compiles_for_another(tutti):
    tutti.env["XDG_CACHE_HOME"], other = str(tutti.folder / "cache"), tutti.folder / "other"
    command = [
        "tune",
        ones_job(tutti, '[parameters]\nmode = "range(8)"\n[measure]\nsamples = 2\n'),
        "-o",
        "r.h5",
    ]
    helper = [":", "-n", 1, "-x", "ROCR_VISIBLE_DEVICES=9", "-x", f"XDG_CACHE_HOME={other}"]
    helper += [BINARY, *command, "--compile-only"]
    tutti.run(*command, *helper, ranks=1)
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok"] * 8
    assert any(path.is_file() for path in other.rglob("*"))


def test_the_cache_keeps_what_hiprtc_made(tutti, rocm):
    def cached():
        tutti.run("check", ones_job(tutti), env={"XDG_CACHE_HOME": str(tutti.folder / "own")})
        files = [path for path in (tutti.folder / "own").rglob("*") if path.is_file()]
        return {
            path.name: (path.stat().st_ino, path.read_bytes())
            for path in files
            if b"amdhsa" in path.read_bytes()
        }

    first = cached()
    assert first and cached() == first
