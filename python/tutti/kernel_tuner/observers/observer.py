from __future__ import annotations

import abc
from typing import Any

from .._missing import refuse_names_in


class BenchmarkObserver:
    """The base of all observers. Kernels run in another process, so no Python can run around a launch."""


class ColumnObserver(BenchmarkObserver):
    """Shows what the engine measures under Kernel Tuner's names."""

    def __init__(self, columns: dict[str, str], settings: dict[str, Any]) -> None:
        self.columns = columns
        self.settings = settings


class OutputObserver(BenchmarkObserver, abc.ABC):
    """Measures something about a configuration's outputs."""

    @abc.abstractmethod
    def process_output(self, answer: Any, output: list[Any]) -> None: ...

    @abc.abstractmethod
    def get_results(self) -> dict[str, Any]: ...


__getattr__ = refuse_names_in("observers.observer")
