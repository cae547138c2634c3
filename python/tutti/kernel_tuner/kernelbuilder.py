from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._missing import Unsupported
from .interface import run_kernel


class PythonKernel:
    """A kernel as a function, for tests. Each call starts a process, so it is no way to launch quickly."""

    def __init__(
        self,
        kernel_name: str,
        kernel_string: Any,
        problem_size: Any,
        arguments: Sequence[Any],
        params: Mapping[str, Any] | None = None,
        inputs: Sequence[bool] | None = None,
        outputs: Sequence[bool] | None = None,
        device: int = 0,
        platform: int = 0,
        block_size_names: Sequence[str] | None = None,
        grid_div_x: Any = None,
        grid_div_y: Any = None,
        grid_div_z: Any = None,
        verbose: bool = True,
        lang: str | None = None,
        results_file: str | None = None,
    ) -> None:
        if results_file is not None:
            raise Unsupported("PythonKernel's results_file", "pass params=tutti.open(path).best")
        self.inputs = inputs or [True] * len(arguments)
        self.outputs = outputs or [True] * len(arguments)
        self._contents = list(arguments)
        self._launch = lambda contents: run_kernel(
            *(
                kernel_name,
                kernel_string,
                problem_size,
                contents,
                params or {},
                grid_div_x,
                grid_div_y,
                grid_div_z,
            ),
            lang=lang,
            device=device,
            platform=platform,
            block_size_names=block_size_names,
            quiet=not verbose,
        )

    def run_kernel(self, args: Sequence[Any]) -> list[Any]:
        """Returns the outputs that are NumPy arrays. What is no input stays as the last call left it."""
        given = [
            new if is_input else old
            for new, old, is_input in zip(args, self._contents, self.inputs, strict=True)
        ]
        self._contents = self._launch(given)
        results = zip(self._contents, args, self.outputs, strict=True)
        return [result for result, like, is_output in results if is_output and isinstance(like, np.ndarray)]

    def __call__(self, *args: Any) -> list[Any]:
        return self.run_kernel(args)
