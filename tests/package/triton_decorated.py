"""A script: tunes `scale`, which the stand-in driver gets wrong with 8 warps and crashes on with 16."""

import sys
import warnings

import numpy as np
import triton
import triton.language as tl
from triton_stand_in import ON_HOST, take_launches, tensor

import tutti


@triton.jit
def scale(y, x, n, SIZE: tl.constexpr):
    k = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.atomic_add(y + k, 2 * tl.load(x + k, k < n), k < n)


def launch(kernel, n=100):
    """One launch, and no more, must reach the caller's tensors."""
    x, y = tensor(np.arange(n, dtype=np.float32)), tensor(np.ones(n, np.float32))
    kernel[lambda meta: (triton.cdiv(n, meta["SIZE"]),)](y, x, n)
    assert np.array_equal(y, 1 + 2 * np.arange(n)) and np.array_equal(x, np.arange(n))
    return kernel.best_config


def prune(configs, named, **keywords):
    return [it for it in configs if it.kwargs["SIZE"] <= 2 * named["n"]]


configs = [triton.Config({"SIZE": 64}, num_warps=warps) for warps in (2, 4, 8, 16)]
configs.append(triton.Config({"SIZE": 256}, num_warps=2))
keys = {"prune_configs_by": {"early_config_prune": prune}, "reset_to_zero": ["y"], "settings": ON_HOST}
listed = tutti.triton.autotune(configs, ["n"], **keys)(scale)

if sys.argv[1] == "first":
    with warnings.catch_warnings(record=True) as caught:
        assert launch(listed) is configs[1]
    assert [str(it.message)[:53] for it in caught] == [
        "scale: 2 of 4 configurations were left out as faulty;"
    ]
    trials = listed.results.trials.sort_values("num_warps")
    assert list(trials["status"]) == ["ok", "ok", "wrong_result", "crash"]
    listed.results.save("scale.h5")
else:
    take_launches()
    assert launch(listed) is configs[1] and listed.results is None and len(take_launches()) == 1
    assert tutti.triton.configs("scale.h5", top=2) == [configs[1], configs[0]]
    loaded = tutti.triton.autotune(key=["n"], winners="scale.h5")(scale)
    assert launch(loaded, 200) == configs[1] and loaded.results is None

    def reference(y, x):
        np.asarray(y)[:] += 2 * np.asarray(x)

    # The first is wrong, which only a reference can tell.
    space = {"num_warps": [8, 2, 16], "SIZE": [64]}
    keys = {"restrictions": lambda num_warps, n: 32 * num_warps <= 3 * n, "reference": reference}
    searched = tutti.triton.autotune(key=["n"], space=space, **keys, settings=ON_HOST)(scale)
    assert launch(searched).num_warps == 2 and len(searched.results.trials) == 2
