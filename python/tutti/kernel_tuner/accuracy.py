"""Arguments that follow a parameter, and the error of a kernel's outputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._arrays import Array, dtype_named, to_numpy
from .._errors import InputError
from .observers import OutputObserver

ErrorMetric = Callable[[Array, Array], Any]

PRECISIONS = {
    "bfloat16": ("bf16", "kbfloat16", "__nv_bfloat16"),
    "float16": ("half", "f16", "__half", "khalf", 16),
    "float32": ("float", "single", "f32", "kfloat", 32),
    "float64": ("double", "f64", "kdouble", 64),
}

LONG_NAMES = {
    "mean squared": "mse",
    "root mean squared": "rmse",
    "normalized root mean squared": "nrmse",
    "absolute": "mae",
    "mean absolute": "mae",
    "relative": "mre",
    "mean relative": "mre",
    "root mean squared relative": "rmsre",
    "mean absolute logarithmic": "male",
    "root mean squared logarithmic": "rmsle",
    "maximum": "max",
    "maximum absolute": "max",
    "maximum relative": "max rel",
}
SHORT_WORDS = {
    "abs": "absolute",
    "average": "mean",
    "avg": "mean",
    "log": "logarithmic",
    "max": "maximum",
    "rel": "relative",
    "square": "squared",
}


class Tunable(dict[Any, Any]):
    """An argument that is one of several arrays, by the value of the parameter `param_key`."""

    def __init__(self, param_key: str, arrays: Mapping[Any, Any]) -> None:
        super().__init__(arrays)
        self.param_key = param_key

    def select_for_configuration(self, params: Mapping[str, Any]) -> Any:
        value = params[self.param_key]
        if value not in self:
            raise InputError(f"a Tunable has no array for {self.param_key}={value}")
        return self[value]


class TunablePrecision(Tunable):
    """One array in the precision that the parameter names, such as "half", or that `dtypes` gives for it."""

    def __init__(self, param_key: str, array: Any, dtypes: Mapping[Any, Any] | None = None) -> None:
        super().__init__(param_key, {})
        self._array = array
        self._dtypes = dtypes

    def select_for_configuration(self, params: Mapping[str, Any]) -> Any:
        value = params[self.param_key]
        if self._dtypes is not None and value not in self._dtypes:
            raise InputError(f"a TunablePrecision has no dtype for {self.param_key}={value}")
        dtype = value if self._dtypes is None else self._dtypes[value]
        if isinstance(dtype, str | int):
            dtype = dtype_named(
                next((name for name, others in PRECISIONS.items() if dtype in others), str(dtype))
            )
        return to_numpy(self._array).astype(dtype, copy=False)


def error_metric_from_name(user_key: str, EPS: float = 1e-8) -> ErrorMetric:
    """A function of the true and the computed values. EPS keeps it from dividing by zero."""

    def root_mean_square(values: Array) -> Any:
        return np.sqrt(np.mean(values**2))

    def relative(true: Array, computed: Array) -> Any:
        return np.abs(computed - true) / np.maximum(np.abs(true), EPS)

    def logarithmic(true: Array, computed: Array) -> Any:
        return np.abs(np.log10((computed + EPS) / (true + EPS)))

    metrics: dict[str, ErrorMetric] = {
        "mse": lambda true, computed: np.mean((computed - true) ** 2),
        "rmse": lambda true, computed: root_mean_square(computed - true),
        "nrmse": lambda true, computed: root_mean_square(computed - true) / root_mean_square(true),
        "mae": lambda true, computed: np.mean(np.abs(computed - true)),
        "mre": lambda true, computed: np.mean(relative(true, computed)),
        "rmsre": lambda true, computed: root_mean_square(relative(true, computed)),
        "male": lambda true, computed: np.mean(logarithmic(true, computed)),
        "rmsle": lambda true, computed: root_mean_square(logarithmic(true, computed)),
        "max": lambda true, computed: np.max(np.abs(computed - true)),
        "max rel": lambda true, computed: np.max(relative(true, computed)),
    }
    words = [
        SHORT_WORDS.get(word, word) for word in re.findall("[a-z]+", user_key.lower()) if word != "error"
    ]
    name = LONG_NAMES.get(" ".join(words), " ".join(words))
    if name not in metrics:
        raise InputError(f"unknown error metric '{user_key}'; there are {', '.join(metrics)}")
    return metrics[name]


class AccuracyObserver(OutputObserver):
    """Gives the error against `answer` under the name `key`. With several outputs, it is the largest."""

    def __init__(
        self, metric: str | ErrorMetric | None = None, key: str = "error", *, atol: float = 1e-8
    ) -> None:
        self.metric = metric if callable(metric) else error_metric_from_name(metric or "rmse", atol)
        self.key = key
        self._error = float("nan")

    def process_output(self, answer: Any, output: list[Any]) -> None:
        pairs = [pair for pair in zip(answer or (), output, strict=False) if pair[0] is not None]
        if not pairs:
            raise InputError("an AccuracyObserver needs an answer")
        errors = [self.metric(_widened(true), _widened(computed)) for true, computed in pairs]
        self._error = float(np.max(errors))

    def get_results(self) -> dict[str, Any]:
        return {self.key: self._error}


def _widened(values: Any) -> Array:
    array = to_numpy(values)
    return array if array.dtype.kind == "c" else array.astype(np.float64, copy=False)
