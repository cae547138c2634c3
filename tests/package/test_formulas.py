import numpy as np
import pytest

import tutti

X = np.random.default_rng(1).random((9, 70), dtype=np.float32)


def test_formulas_take_the_place_of_a_kernel():
    formulas = {"mean[r]": "sum(x[r, c] for c in range(n)) / n", "y[r, c]": "gain * (x[r, c] - mean[r])"}
    job = tutti.Job(formulas, arguments={"y": tutti.output(X), "x": X, "n": 70, "gain": 0.5})
    assert "[constants]\nn = 70" in job.text()
    done = tutti.run(job, backend="opencl")
    assert done.ok
    np.testing.assert_allclose(done.outputs["y"], 0.5 * (X - X.mean(1, keepdims=True)), atol=1e-6)


def test_formulas_are_tuned():
    formulas = {"y[c, r]": "x[r, c]"}
    arguments = {"y": tutti.output(X.T), "x": X}
    results = tutti.tune(formulas, arguments=arguments, max_evaluations=2, settings={"measure.finalists": 0})
    assert list(results.trials["status"]) == ["ok", "ok"] and "threads" in results.best


def test_mistakes_in_formulas_are_named():
    with pytest.raises(tutti.InputError, match=r"x\[r, c \+ 1\] is out of range"):
        tutti.run({"y[r, c]": "x[r, c + 1]"}, arguments={"y": tutti.output(X), "x": X})
    with pytest.raises(TypeError, match="formulas take no function"):
        tutti.tune({"y[r, c]": "x[r, c]"}, {"y": tutti.output(X), "x": X})
