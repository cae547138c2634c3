import os
import pty
import re
import signal
from pathlib import Path

import doubling
import numpy as np
import pytest
from doubling import SOURCE, X, finished, statuses

import tutti

HERE = f"import sys; sys.path.append({os.path.dirname(__file__)!r})\nimport doubling, tutti\n"


def test_a_wrong_or_crashing_kernel_is_a_row_and_no_file_is_written():
    seen = []
    results = tutti.tune(doubling.job([2, 1, 3, 4], settings=doubling.TIMED), progress=seen.append)
    assert statuses(results) == {1: "ok", 2: "ok", 3: "wrong_result", 4: "crash"}
    assert results.best == {"p": 1}
    assert (seen[-1].finished, seen[-1].planned, seen[-1].failed, seen[-1].is_last) == (4, 4, 2, True)
    assert os.listdir() == []


def test_an_opencl_kernel_takes_its_geometry_from_functions():
    source = """__kernel void flip(__global int* y, __global const int* x) {
        for (int k = 0; k < tile; ++k) y[get_global_id(0) * tile + k] = x[63 - get_global_id(0) * tile - k];
    }"""
    x = np.arange(64, dtype=np.int32)
    results = tutti.tune(
        source,
        "flip",
        [tutti.output(x, expect=x[::-1]), x],
        {"threads": np.array([4]), "tile": range(1, 4)},
        problem_size=lambda p: (64 // p["tile"],),
        block=lambda threads: threads,
        restrictions=lambda tile: 64 % tile == 0,
        settings={"measure.finalists": 0},
    )
    assert results.trials[["tile", "status"]].sort_values("tile").values.tolist() == [[1, "ok"], [2, "ok"]]


def test_run_gives_the_outputs_right_or_wrong():
    wrong = tutti.run(doubling.job([1, 3]), configuration={"p": 3})
    assert (wrong.ok, wrong.status) == (False, "wrong_result")
    np.testing.assert_array_equal(wrong.outputs["y"], 3 * X)
    plain = tutti.run(SOURCE, "twice", [tutti.output(X.reshape(4, 4)), X, 16], {"p": 1})
    assert plain.ok and plain.time_ms > 0
    np.testing.assert_array_equal(plain.outputs["arg0"], 2 * X.reshape(4, 4))


def test_arrays_of_any_layout_and_scalars_arrive_exactly():
    source = """void take(double* y, const short* x, double a, unsigned long b, float c, _Bool d) {
        for (int i = 0; i < 6; ++i) y[i] += x[i];
        y[6] = a; y[7] = b == 18446744073709551615u; y[8] = c; y[9] = d;
    }"""
    x = np.arange(12, dtype=">i2").reshape(3, 4).T[::2]
    scalars = [0.1, np.uint64(2**64 - 1), np.float32("-inf"), True]
    done = tutti.run(source, "take", [tutti.in_out(np.ones(10)), x, *scalars])
    assert done.ok, done.message
    assert done.outputs["arg0"].tolist() == [1, 5, 9, 3, 7, 11, 0.1, 1, -np.inf, 1]


def test_an_array_may_be_empty():
    done = tutti.run("void f(int* y, float* none) { *y = 7; }", "f", [tutti.output(np.int32([0])), X[:0]])
    assert done.outputs["arg0"].tolist() == [7]


def test_records_and_complex_numbers_arrive_as_in_c():
    source = """struct item { signed char tag; double gain[2]; };
    void take(struct item* items, struct item one, double _Complex* z) {
        items[1].gain[1] += one.tag * one.gain[1];
        z[0] *= z[0];
    }"""
    item = np.dtype([("tag", "i1"), ("gain", "f8", 2)], align=True)
    items = np.array([(1, [2, 3]), (4, [5, 6])], item)
    done = tutti.run(
        source, "take", {"items": tutti.in_out(items), "one": items[1], "z": tutti.in_out(np.array([2j]))}
    )
    assert done.ok, done.message
    assert done.outputs["items"]["gain"].tolist() == [[2, 3], [5, 30]]
    assert done.outputs["z"].tolist() == [-4]
    with pytest.raises(tutti.InputError, match="align=True"):
        tutti.Job(source, "take", [np.zeros(2, [("tag", "i1"), ("gain", "f8")])])


def test_this_process_makes_no_copy_of_an_array(python):
    script = """
import numpy as np, resource, tutti
x = np.ones(2**24, np.float32)
peak = lambda: 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak()
source = "void last(float* y, const float* x) { *y = x[(1 << 24) - 1]; }"
done = tutti.run(source, "last", [tutti.output(x[:1]), x])
print(done.outputs["arg0"][0], (peak() - before) / x.nbytes)
"""
    last, copies = map(float, finished(python(script))[0].split())
    assert last == 1 and copies < 0.5


def test_stored_results_resume_unless_an_array_has_changed():
    tutti.tune(doubling.job([2]), output="r.h5")
    seen = []
    assert tutti.tune(doubling.job([2, 1]), output=Path("r.h5"), progress=seen.append).best == {"p": 1}
    assert seen[0].finished == 1
    with pytest.raises(tutti.InputError, match="y.expected.bin"):
        tutti.tune(doubling.job(reference=lambda x: 3 * x), output="r.h5")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"settings": {"measure.sampels": 3}}, "did you mean 'samples'"),
        ({"reference": lambda x: x[:3]}, r"'y' have the shape \(3,\), not \(16,\)"),
        ({"reference": lambda x: (x, x)}, "returned 2 arrays, but the outputs are y"),
        ({"restrictions": lambda p, q: True}, "takes 'q', but the names are p"),
        ({"restrictions": "p > 5"}, "the space is empty"),
        ({"values": [2**70]}, "cannot be in a job"),
        ({"source": "missing.c"}, "cannot read 'missing.c'"),
    ],
)
def test_slips_are_named(keys, message):
    with pytest.raises(tutti.InputError, match=message):
        tutti.tune(doubling.job(**keys))


def test_no_keyword_is_ignored():
    with pytest.raises(TypeError, match="'max_evals'"):
        doubling.job(max_evals=3)
    with pytest.raises(TypeError, match="'rtol' for a job that exists"):
        tutti.tune(doubling.job(), rtol=1)


def test_without_a_winner_it_raises_with_the_results_and_the_first_failure():
    with pytest.raises(tutti.TuningError, match="first failure was wrong_result: y.0. is 3") as raised:
        tutti.tune(doubling.job([3]))
    assert statuses(raised.value.results) == {3: "wrong_result"}


def test_the_engines_warnings_are_pythons_and_blame_the_caller():
    with pytest.warns(tutti.TuningWarning, match="outside the job's space") as caught:
        tutti.run(doubling.job([2]), configuration={"p": 1})
    assert caught[0].filename == __file__


def test_ctrl_c_stops_a_kernel_that_hangs_and_keeps_the_results(python):
    script = """
job = doubling.job([1, 2], doubling.SECOND_WAITS, settings={"measure.run_timeout": 100})
tutti.tune(job, progress=lambda now: now.finished and print("one", flush=True))
"""
    process = python(HERE + script)
    assert process.stdout.readline() == "one\n"
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=60)
    kept = re.search(r"Interrupted: the results are kept in (\S+),", err)
    assert kept, err
    assert tutti.open(kept[1]).trials["status"].tolist() == ["ok"]


def test_a_terminal_gets_a_bar_and_a_log_gets_none(python):
    script = HERE + "tutti.tune(doubling.job())"
    assert finished(python(script)) == ("", "")
    terminal, side = pty.openpty()
    process = python(script, stderr=side)
    finished(process)
    assert "[####################] 2/2 (100%)" in os.read(terminal, 65536).decode()


def test_a_kernel_without_a_budget_converges():
    source = "double k(float* y) { y[0] = 1; return 1 + 0.1 * a; }"
    keys = {"settings": {"kernel.returns_time": True, "measure.samples": 1}, "progress": False}
    arguments = {"y": tutti.output(np.zeros(1, np.float32))}
    space = {"a": [0, 1], "unused": list(range(100))}
    assert len(tutti.tune(source, "k", arguments, space, **keys).trials) < 200
    assert len(tutti.tune(source, "k", arguments, space, converge=False, **keys).trials) == 200


def test_a_job_file_is_tuned_without_importing_numpy(python):
    doubling.job([2, 1]).save("job")
    script = """
import sys, tutti
results = tutti.tune("job/job.toml", max_evaluations=2)
print(results.best, results.summary() != "", "numpy" in sys.modules, len(results.samples) > 0)
"""
    assert finished(python(script))[0] == "{'p': 1} True False True\n"
