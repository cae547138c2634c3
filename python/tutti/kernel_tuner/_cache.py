"""A cache file. While a run goes on, it lacks its closing brackets and grows by a line for each result."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._arrays import plain
from .._errors import InputError
from .util import Entry, NpEncoder, read_cache


def _size_in_words(size: Any) -> list[str]:
    axes = [str(axis) for axis in (size if isinstance(size, list) else [size])]
    while len(axes) > 1 and axes[-1] == "1":
        axes.pop()
    return axes


def _json(value: Any) -> str:
    return json.dumps(value, cls=NpEncoder)


class Cache:
    def __init__(
        self,
        path: str | os.PathLike[str],
        kernel_name: str,
        problem_size: Any,
        tune_params: Mapping[str, list[Any]],
    ) -> None:
        name = os.fspath(path)
        self.path = Path(name if name.endswith((".json", ".json.gz")) else name + ".json")
        self.names = list(tune_params)
        size = "callable" if callable(problem_size) else plain(problem_size)
        self.header: dict[str, Any] = {"device_name": None, "kernel_name": kernel_name, "problem_size": size}
        self.header |= {"tune_params_keys": self.names, "tune_params": plain(dict(tune_params))}
        self.entries: dict[str, Entry] = {}
        self._is_open = False
        if not self.path.exists() or self.path.stat().st_size == 0:
            return
        stored = read_cache(self.path)
        self.entries = stored.pop("cache")
        self._require(stored, "kernel_name", kernel_name)
        self._require(stored, "tune_params_keys", self.names)
        if size is not None and _size_in_words(stored.get("problem_size")) != _size_in_words(size):
            self._require(stored, "problem_size", size)
        for key, values in self.header["tune_params"].items():
            known = stored.setdefault("tune_params", {}).setdefault(key, [])
            known += [value for value in values if value not in known]
        self.header = stored

    def key_of(self, entry: Mapping[str, Any]) -> str:
        return ",".join(str(entry[name]) for name in self.names)

    def open(self, device_name: str, problem_size: list[int], objectives: Mapping[str, bool]) -> None:
        if self.path.suffix == ".gz":
            raise InputError(f"{self.path} is gzipped, so it serves only simulation_mode: unpack it")
        # Kernel Tuner names no device for host code.
        if self.header.get("device_name"):
            self._require(self.header, "device_name", device_name)
        if self.header.get("device_name") is None:
            self.header["device_name"] = device_name
        if self.header.get("problem_size") is None:
            self.header["problem_size"] = problem_size
        self.header["objective"] = list(objectives)
        self.header["objective_higher_is_better"] = next(iter(objectives.values()))
        self._write("".join(f"{line}," for line in self._lines()))
        self._is_open = True

    def add(self, entry: Entry) -> None:
        if not self._is_open:
            return  # It was refused and the run is stopping, or another rank writes it.
        self.entries[self.key_of(entry)] = entry
        with self.path.open("a") as file:
            file.write(f"\n{_json(self.key_of(entry))}: {_json(entry)},")

    def close(self) -> None:
        if self._is_open:
            self._write(",".join(self._lines()) + "}\n}\n")
        self._is_open = False

    def _lines(self) -> list[str]:
        return [f"\n{_json(key)}: {_json(entry)}" for key, entry in self.entries.items()]

    def _write(self, rows: str) -> None:
        """Never leaves half a file."""
        members = "".join(f"{_json(key)}: {_json(value)},\n" for key, value in self.header.items())
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(self.path.name + ".new")
        draft.write_text(f'{{\n{members}"cache": {{{rows}')
        draft.replace(self.path)

    def _require(self, stored: Mapping[str, Any], key: str, wanted: Any) -> None:
        if stored.get(key) != wanted:
            raise InputError(f"{self.path} holds results with {key} {stored.get(key)!r}, not {wanted!r}")
