"""Compiling during a run: each program once, the cache, compilers that misbehave, and stale results."""

import os
import signal
import time
from collections import Counter

import pytest

SOURCES = {
    "k.c": "void k(float* y) { for (int i = 0; i < 4; ++i) y[i] = VALUE; }",
    "k.cl": "__kernel void k(__global float* y) { y[get_global_id(0)] = VALUE; }",
}
BODY = '#include "sub/value.h"\n#if mode == 2\n#error no such mode\n#endif\n'
VALUE = "#define VALUE (7 + 0 * mode)\n"
JOB = """
[kernel]
file = "{file}"
function = "k"
{launch}

[parameters]
mode = [0, 1, 2]
ignored = [1, 2]

[[arguments]]
name = "y"
type = "float32"
size = 4
access = "write"
expect = "7"

[measure]
samples = 1
finalists = 0
"""


def write_job(tutti, file="k.c", extra=""):
    tutti.write(file, BODY + SOURCES[file])
    tutti.write("sub/value.h", VALUE)
    launch = "problem_size = [4]" if file == "k.cl" else ""
    tutti.write("job.toml", JOB.format(file=file, launch=launch) + extra)


def wrap_compiler(tutti, on_mode_1=":"):
    """Logs each compile, and runs a shell command before that of mode 1."""
    script = tutti.write(
        "my cc",
        f"""#!/bin/sh
if [ -f source.c ]; then
    echo $$ >> "{tutti.folder}/compiles"
    if grep -q 'define mode 1' source.c; then {on_mode_1}; fi
fi
exec cc "$@"
""",
    )
    script.chmod(0o755)
    tutti.env["CC"] = str(script)


def compiles(tutti):
    log = tutti.folder / "compiles"
    count = len(log.read_text().split()) if log.exists() else 0
    log.unlink(missing_ok=True)
    return count


def tune(tutti, **options):
    tutti.run("tune", "job.toml", "-o", "r.h5", "--overwrite", **options)
    return tutti.rows("r.h5")


def statuses(rows):
    return {int(row["mode"]): row["status"] for row in rows}


def cache_entries(tutti):
    return sorted((tutti.folder / "cache/tutti/binaries").glob("*"))


def scratch_folders(tutti):
    return list((tutti.folder / "tmp").glob("tutti-compile-*"))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_each_program_compiles_once_across_ranks_and_never_on_a_warm_cache(tutti):
    write_job(tutti)
    wrap_compiler(tutti)
    rows = tune(tutti, ranks=2)
    assert len(rows) == 6
    assert statuses(rows) == {0: "ok", 1: "ok", 2: "compile_error"}
    assert compiles(tutti) == 3
    assert statuses(tune(tutti)) == statuses(rows)
    assert compiles(tutti) == 0
    assert scratch_folders(tutti) == []


def test_opencl_programs_are_shared_and_cached(tutti):
    write_job(tutti, "k.cl")
    rows = tune(tutti)
    assert statuses(rows) == {0: "ok", 1: "ok", 2: "compile_error"}
    assert Counter(row["program"] for row in rows) == {"compiled": 3, "shared": 3}
    assert "k.cl:3" in next(row["message"] for row in rows if row["mode"] == "2")
    assert "compiled" not in {row["program"] for row in tune(tutti)}


def test_damaged_cache_entries_are_compiled_again_and_replaced(tutti):
    write_job(tutti)
    wrap_compiler(tutti)
    expected = statuses(tune(tutti))
    compiles(tutti)
    first, second, third = cache_entries(tutti)
    whole = first.read_bytes()
    first.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    second.write_bytes(b"")
    third.write_bytes(whole)
    assert statuses(tune(tutti)) == expected
    assert compiles(tutti) == 3
    tune(tutti)
    assert compiles(tutti) == 0


def test_the_cache_is_bounded_and_optional(tutti):
    write_job(tutti)
    tutti.write("sub/value.h", VALUE + "const char ballast[600000] = {mode + 1};\n")
    tune(tutti, env={"TUTTI_CACHE_MB": "0"})
    assert cache_entries(tutti) == []
    tune(tutti, env={"TUTTI_CACHE_MB": "1"})
    assert 600_000 < sum(entry.stat().st_size for entry in cache_entries(tutti)) <= 2**20
    assert "TUTTI_CACHE_MB" in tutti.run("check", "job.toml", env={"TUTTI_CACHE_MB": "1G"}, code=2).stderr
    unwritable = tutti.run("check", "job.toml", env={"XDG_CACHE_HOME": str(tutti.folder / "k.c")})
    assert unwritable.stderr.count("not being cached") == 1


def test_a_stuck_compiler_costs_one_program_and_is_not_remembered(tutti):
    # The other programs come from the cache, so that a busy machine cannot time them out.
    write_job(tutti, extra='[space]\nrestrictions = ["mode != 1"]\n')
    wrap_compiler(tutti, on_mode_1='[ -z "$STUCK" ] || exec sleep 600')
    tune(tutti)
    write_job(tutti, extra="compile_timeout = 1\n")
    assert statuses(tune(tutti, env={"STUCK": "1"})) == {0: "ok", 1: "compile_timeout", 2: "compile_error"}
    pids = (tutti.folder / "compiles").read_text().split()
    wait_until(lambda: not any(map(is_running, pids)))
    assert scratch_folders(tutti) == []
    write_job(tutti)
    assert statuses(tune(tutti))[1] == "ok"


@pytest.mark.parametrize(
    ("victim", "deaths", "status"), [("$PPID", 1, "ok"), ("$PPID", 2, "compile_error"), ("$$", 1, "ok")]
)
def test_a_compile_process_that_dies_gets_a_second_try(tutti, victim, deaths, status):
    write_job(tutti)
    log = tutti.write("deaths", "")
    wrap_compiler(
        tutti, on_mode_1=f'[ $(wc -l < "{log}") = {deaths} ] || {{ echo >> "{log}"; kill -9 {victim}; }}'
    )
    assert statuses(tune(tutti))[1] == status
    assert log.read_text() == "\n" * deaths


def test_a_killed_job_takes_its_compilers_along_and_the_next_one_cleans_up(tutti):
    write_job(tutti, extra="[space]\nbaseline = { mode = 1, ignored = 1 }\n")
    pid_file = tutti.write("pid", "")
    wrap_compiler(tutti, on_mode_1=f'echo $$ > "{pid_file}"; exec sleep 600')
    with tutti.start("check", "job.toml") as process:
        wait_until(pid_file.read_text)
        os.kill(process.pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid_file.read_text().strip()))
    assert len(scratch_folders(tutti)) == 1
    tutti.run("check", "job.toml", env={"CC": "cc"})
    assert scratch_folders(tutti) == []


def test_a_changed_header_is_named_and_never_served_from_the_cache(tutti):
    write_job(tutti)
    tune(tutti)
    tutti.write("sub/value.h", "#define VALUE (7 + mode)\n")
    assert "sub/value.h" in tutti.run("tune", "job.toml", "-o", "r.h5", code=2).stderr
    assert statuses(tune(tutti))[1] == "wrong_result"


def test_a_header_outside_the_job_is_never_served_from_the_cache(tutti):
    write_job(tutti)
    tutti.write("sub/value.h", "#include <library.h>\n")
    tutti.env["CPATH"] = str(tutti.folder / "installed")
    assert "library.h" in tutti.run("check", "job.toml", code=1).stderr
    tutti.write("installed/library.h", VALUE)
    tutti.run("check", "job.toml")
    assert cache_entries(tutti) == []
