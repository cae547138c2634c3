"""Tunes Triton kernels where they are called. docs/triton.md is the manual."""

import importlib.util

if importlib.util.find_spec("triton") is None:
    raise ModuleNotFoundError(
        "tutti.triton needs Triton: install it with `pip install triton`", name="triton"
    )

from ._autotuner import Autotuner, autotune
from ._winners import configs

__all__ = ["Autotuner", "autotune", "configs"]
