"""NumPy, imported on first use: that takes as long as the rest of the start, and a job file needs none."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["np"]

if TYPE_CHECKING:
    import numpy as np
else:

    class _OnFirstUse:
        def __getattr__(self, name: str) -> Any:
            value = vars(self)[name] = getattr(importlib.import_module("numpy"), name)
            return value

    np = _OnFirstUse()
