"""Helpers for the lists that `tune_kernel` returns."""

from __future__ import annotations

import gzip
import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._errors import InputError
from ._missing import refuse_names_in

Entry = dict[str, Any]


class ErrorConfig(str):
    """What `__error__` holds in the entry of a configuration that failed. Its text is its class's name."""

    def __new__(cls, *_: object) -> Self:
        return super().__new__(cls, cls.__name__)


class InvalidConfig(ErrorConfig):
    pass


class CompilationFailedConfig(ErrorConfig):
    pass


class RuntimeFailedConfig(ErrorConfig):
    pass


class NpEncoder(json.JSONEncoder):
    """Writes NumPy's numbers and arrays too."""

    def default(self, o: Any) -> Any:
        return o.tolist() if isinstance(o, np.generic | np.ndarray) else super().default(o)


def get_best_config(
    results: Sequence[Entry], objective: str, objective_higher_is_better: bool = False
) -> Entry:
    valid = [entry for entry in results if "__error__" not in entry]
    if not valid:
        return results[0]
    return (max if objective_higher_is_better else min)(valid, key=lambda entry: entry[objective])


def get_pareto_results(
    results: Sequence[Entry],
    objectives: Sequence[str],
    objective_higher_is_better: Sequence[bool],
    mark_optima: bool = True,
) -> list[Entry]:
    """The entries that no other beats outright. `mark_optima` also gives each of them `optimal`."""
    valid = [entry for entry in results if "__error__" not in entry]
    costs = np.array([[entry[name] for name in objectives] for entry in valid], float).reshape(
        -1, len(objectives)
    )
    costs *= np.where(objective_higher_is_better, -1, 1)
    front = []
    for entry, own in zip(valid, costs, strict=True):
        if not ((costs <= own).all(axis=1) & (costs < own).any(axis=1)).any():
            front.append(entry)
            entry.update({"optimal": True} if mark_optima else {})
    return front


def get_config_string(
    params: Mapping[str, Any], keys: Collection[str] | None = None, units: Mapping[str, str] | None = None
) -> str:
    shown = []
    for name, value in params.items():
        if not keys or name in keys:
            text = f"{value:.3f}" if isinstance(value, float) else str(value)
            shown.append(f"{name}={text}{(units or {}).get(name, '')}")
    return ", ".join(shown)


def read_cache(cachefile: str | os.PathLike[str], open_cache: bool = True) -> dict[str, Any]:
    """Also one that is gzipped, or whose run was killed. It never changes the file."""
    contents = Path(cachefile).read_bytes()
    text = (gzip.decompress(contents) if contents.startswith(b"\x1f\x8b") else contents).decode("utf-8-sig")
    # An open cache lacks its closing brackets, and its last line may be torn.
    for candidate in (text, text.rstrip().rstrip(",") + "}}", text.rpartition("\n")[0].rstrip(",") + "}}"):
        try:
            cache: dict[str, Any] = json.loads(candidate)
            entries = cache["cache"].values()
            break
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
    else:
        raise InputError(f"{os.fspath(cachefile)} is not a cache file of Kernel Tuner, or is damaged")
    errors = {kind.__name__: kind for kind in ErrorConfig.__subclasses__()}
    for entry in entries:
        # Earlier releases wrote the error in place of the time or the objective.
        failure = next((it for it in entry.values() if isinstance(it, str) and it in errors), None)
        if failure is not None or "__error__" in entry:
            entry["__error__"] = errors.get(failure or "", RuntimeFailedConfig)()
    return cache


__getattr__ = refuse_names_in("util")
