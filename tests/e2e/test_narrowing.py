"""Stored rows that a narrowed space leaves out are hidden, and come back when it widens."""

import pytest
from kernels import argument

SOURCE = "double timed(float* y) { for (int i = 0; i < 256; ++i) y[i] = i; return x; }"
JOB = """
[kernel]
file = "timed.c"
function = "timed"
returns_time = true

[parameters]
x = {values}

[space]
restrictions = ["{restriction}"]

[metrics]
slack = "10 - x"

[search]
objective = ["time_ms", "slack"]

[measure]
finalists = {finalists}
"""


@pytest.mark.parametrize("finalists", [0, 2])
@pytest.mark.parametrize("narrowing", [{"values": [2, 3]}, {"restriction": "x > 1"}])
def test_narrowing_hides_rows_and_widening_brings_them_back(tutti, narrowing, finalists):
    def tune(values=(1, 2, 3), restriction="x > 0"):
        job = JOB.format(values=list(values), restriction=restriction, finalists=finalists)
        job += argument("y", size=256, access="write", expect="i")
        return tutti.run("tune", tutti.write("job.toml", job)).stderr

    def shown():
        best = tutti.best("results.h5", "--top", 10)[0]
        top, front = ([entry["parameters"]["x"] for entry in best[key]] for key in ("top", "pareto"))
        return best["parameters"]["x"], top, sorted(front)

    tutti.write("timed.c", SOURCE)
    tune()
    assert shown() == (1, [1, 2, 3], [1, 2, 3])

    assert "1 stored rows" in tune(**narrowing)
    assert shown() == (2, [2, 3], [2, 3])
    assert len(tutti.rows("results.h5")) == 3

    assert "outside the space" not in tune()
    assert shown() == (1, [1, 2, 3], [1, 2, 3])
    assert len(tutti.rows("results.h5")) == 3
