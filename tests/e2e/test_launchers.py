"""Telling how many ranks were started, by either MPI's launcher and among what Slurm leaves behind."""

import re
import subprocess

import pytest
from harness import MPIRUN
from test_submit import small_job

LAUNCHERS = {"openmpi": MPIRUN, "mpich": ["mpiexec.mpich", "-launcher", "fork", "-hosts", "127.0.0.1"]}
DEVICES = ["devices", "--backend", "host"]
# Both launchers start their daemon on a node as a step of one task.
ONE_TASK = {"SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0", "SLURM_PTY_PORT": "1"}


def launch(tutti, launcher, *arguments, env=None):
    command = [*launcher, "-n", "2", tutti.binary, *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=tutti.folder,
        env=tutti.env | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


def ranks_listed(result):
    assert result.returncode == 0, result.stderr
    return re.findall(r"^rank (\d+) on", result.stdout, re.M)


def test_ranks_find_each_other_inside_a_step_of_one_task(mpi, tutti):
    assert ranks_listed(launch(tutti, LAUNCHERS[mpi], *DEVICES, env=ONE_TASK)) == ["0", "1"]


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_a_launcher_that_tells_no_size(mpi, tutti):
    assert ranks_listed(launch(tutti, [*LAUNCHERS[mpi], "-pmi-port"], *DEVICES)) == ["0", "1"]


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_the_other_mpis_launcher_is_explained_once(mpi, tutti):
    result = launch(tutti, LAUNCHERS["openmpi"], "tune", small_job(tutti))
    assert result.returncode == 2 and not list(tutti.folder.glob("results*"))
    assert result.stderr.count("mpirun started 2 ranks, but tutti's MPI (MPICH") == 1
    assert "use the mpiexec that comes with that library" in result.stderr


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PALS_RANKID": "1"}, "Cray's PALS started several ranks"),
        ({"PMIX_RANK": "1", "PMIX_NAMESPACE": "prte@1"} | ONE_TASK, "a PMIx launcher started several ranks"),
        (ONE_TASK | {"SLURM_STEP_NUM_TASKS": "4"}, "srun started 4 ranks"),
    ],
)
def test_a_rank_that_finds_itself_alone_is_refused(mpi, tutti, variables, message):
    command = [tutti.binary, *DEVICES]
    # As under a launcher, it has no terminal.
    result = subprocess.run(
        command, env=tutti.env | variables, start_new_session=True, capture_output=True, text=True
    )
    assert result.returncode == 2 and message in result.stderr


def test_one_rank_needs_no_mpi(mpi, tutti):
    stale = {"PMI_RANK": "0", "PMI_SIZE": "4", "PMI_FD": "99", "PMIX_RANK": "0"}
    for variables in (ONE_TASK | stale, {"PALS_RANKID": "0", "PMI_SIZE": "1"}, {"SLURM_NTASKS": "4"}):
        assert ranks_listed(tutti.run(*DEVICES, env=variables)) == ["0"]


def test_rank_0_notes_the_exit_code(mpi, tutti):
    note = tutti.folder / "note"
    for job, code in ((small_job(tutti), 0), ("absent.toml", 2)):
        assert (
            launch(tutti, LAUNCHERS[mpi], "tune", job, env={"TUTTI_EXIT_FILE": str(note)}).returncode == code
        )
        assert note.read_text() == f"{code} ended\n"
