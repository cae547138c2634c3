"""What one host configuration leaves behind must neither help nor harm another."""

import subprocess

JOB = """
kernel = {{ file = "k.c", function = "k", returns_time = true, options = [{options}] }}
parameters = {{ v = [0, 1, 2] }}
search = {{ strategy = "brute_force" }}
arguments = [{{ name = "y", type = "float32", size = 200, access = "write", expect = "i + 1" }}]
{rest}
"""


def tune(tutti, body, options="", rest="", **keywords):
    """The higher `v` is, the faster it claims to be."""
    includes = "".join(f"#include <{name}.h>\n" for name in ("fenv", "math", "stdlib"))
    tutti.write("k.c", f"{includes}int f(int);\ndouble k(float* y) {{ {body} return 3 - v; }}")
    return tutti.run("tune", tutti.write("job.toml", JOB.format(options=options, rest=rest)), **keywords)


def statuses(tutti):
    return {int(row["v"]): row["status"] for row in tutti.rows("results.h5")}


def test_a_rounding_mode_ends_with_the_call_that_set_it(tutti):
    body = """if (v == 1) fesetround(FE_DOWNWARD);
        for (volatile int i = 0; i < 200; ++i) y[i] = v == 0 ? i + 1 : lrintf(i + 1.75f);"""
    tune(tutti, body, '"-lm", "-frounding-math"')
    assert statuses(tutti) == {0: "ok", 1: "ok", 2: "wrong_result"}


def test_fast_math_flushes_no_other_programs_denormals(tutti):
    body = "volatile float tiny = 1e-41f; for (int i = 0; i < 200; ++i) y[i] = tiny * 2 > 0 ? i + 1 : 0;"
    tune(tutti, body, "\"{'-ffast-math' if v == 0 else ''}\"")
    assert (statuses(tutti)[1], statuses(tutti)[2]) == ("ok", "ok")


def test_a_winner_cannot_lean_on_anothers_heap(tutti):
    body = """volatile float* work = malloc(800);
        for (int i = 0; i < (v == 2 ? 196 : 200); ++i) work[i] = i + 1;
        for (int i = 0; i < 200; ++i) y[i] = work[i];
        free((void*)work);"""
    tune(tutti, body)
    assert tutti.best("results.h5")[0]["parameters"] == {"v": 1}


def test_a_library_off_the_loaders_path_is_the_machines_fault(tutti):
    source = tutti.write("lib/f.c", "int f(int i) { return i + 1; }")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", source.parent / "libf.so"], check=True)
    job = ("for (int i = 0; i < 200; ++i) y[i] = v == 2 ? f(i) : i + 1;", f'"-L{source.parent}", "-lf"')
    assert "LD_LIBRARY_PATH" in tune(tutti, *job, code=1).stderr
    tune(tutti, *job, env={"LD_LIBRARY_PATH": str(source.parent)})
    assert statuses(tutti) == {0: "ok", 1: "ok", 2: "ok"}
