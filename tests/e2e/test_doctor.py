"""tutti doctor, on a sound machine and on ones with a fault."""

from harness import BINARY

HOST = ["--backend", "host"]


def faults_in(done):
    return [line for line in done.stdout.splitlines() if line.startswith("FAULT")]


def test_a_sound_machine_has_no_fault_and_keeps_no_file(tutti):
    listing = tutti.run("doctor").stdout
    for part in ["1 rank; built with", "scratch space in", "file locks in", "OpenCL on", ", commit "]:
        assert any(line.startswith("ok") and part in line for line in listing.splitlines()), listing
    assert {path.name for path in tutti.folder.iterdir()} <= {"tmp", "cache"}


def test_a_fault_names_its_rank_and_its_mend(tutti):
    sick = [":", "-n", 1, "env", "TMPDIR=/no/such/folder", BINARY, "doctor", *HOST]
    (fault,) = faults_in(tutti.run("doctor", *HOST, *sick, ranks=2, code=1))
    assert "rank 2 (on " in fault and "set TMPDIR" in fault


def test_a_missing_or_broken_compiler_is_a_fault(tutti):
    (missing,) = faults_in(tutti.run("doctor", *HOST, env={"CC": "no-such-cc"}, code=1))
    assert "has no compiler" in missing and "CC" in missing
    broken = tutti.write(
        "cc", '#!/bin/sh\ncase "$*" in *-shared*) echo no linker >&2; exit 1;; esac\nexec cc "$@"\n'
    )
    broken.chmod(0o755)
    assert "no linker" in tutti.run("doctor", *HOST, env={"CC": str(broken)}, code=1).stdout


def test_a_folder_that_takes_no_results_is_a_fault(tutti):
    (fault,) = faults_in(tutti.run("doctor", *HOST, "--folder", "absent", code=1))
    assert "results cannot be written" in fault


def test_a_lock_that_does_not_reach_another_node_is_a_fault(tutti):
    """The second rank sees the lock's file and no lock on it, as with Lustre's localflock."""
    tutti.write("node/.tutti-doctor.lock", "")
    other = [":", "-n", 1, "-wdir", tutti.folder / "node", BINARY, "doctor", *HOST]
    (fault,) = faults_in(tutti.run("doctor", *HOST, *other, ranks=1, code=1))
    assert "rank 1" in fault and "does not hold here" in fault


def test_no_usable_device_is_a_fault(tutti):
    (fault,) = faults_in(tutti.run("doctor", *HOST, "--device", "no-such-card", code=1))
    assert "no rank has a device" in fault
