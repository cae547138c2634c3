"""One launch of a decorated kernel as a job."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
import math
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._arrays import argument
from .._functions import call_with_arguments
from .._job import Job
from ._access import Flow
from ._candidates import Candidates
from ._source import Source
from ._tensors import Memory, Region, is_descriptor, is_tensor, tensors_in, type_name

if TYPE_CHECKING:
    from ._autotuner import Autotuner


class Call:
    """Heuristics, hooks and the grid run in this process, so the job gets tables of their values."""

    def __init__(self, tuner: Autotuner, source: Source, named: dict[str, Any]) -> None:
        self.tuner, self.source, self.named = tuner, source, named
        functions = source.functions
        self.access = Flow(functions[source.kernel], lambda it: functions.get(ast.unparse(it))).access()
        updated = {*tuner.reset_to_zero, *tuner.restore_value}
        self.access.read |= updated
        self.access.written |= updated
        self.memory = Memory(named, self.access.written)
        self.copies: dict[str, Any] = {}
        self.is_empty = False

    def job(self, grid: Any, candidates: Candidates, constants: Mapping[str, Any]) -> Job:
        configurations = candidates.configurations()
        configs = [candidates.config(it) for it in configurations]
        if self.tuner.has_hook or any(config.pre_hook for config in configs):
            self.copies = self.memory.copies(self.named)
        given = self.copies or self.named
        varying = {name for name, _ in self.tuner.heuristics}
        varying |= {
            name for name, it in given.items() if not is_tensor(it) and any(True for _ in tensors_in(it))
        }
        grids, texts = [], []
        for config in configs:
            meta = self.meta(given, config)
            grids.append([int(it) for it in (grid(self.tuner.defaults | meta) if callable(grid) else grid)])
            texts.append({name: self.text_of(meta[name]) for name in varying})
        self.is_empty = any(math.prod(it) == 0 for it in grids)

        options = [f"{name}={{{name}}}" for name in candidates.as_source if name not in varying]
        for name in sorted(varying):
            options.append(f"{name}={{{candidates.table(configurations, [it[name] for it in texts])}}}")
        arguments: dict[str, Any] = {}
        constexprs = {it.name for it in self.tuner.kernel.params if it.is_constexpr}
        for name in dict.fromkeys([*self.tuner.arg_names, *given]):
            if name in varying or name in candidates.parameters:
                continue
            value = (self.tuner.defaults | given).get(name, inspect.Parameter.empty)
            if is_tensor(value) and self.text_of(value) == name and len(self.region_of(value).users) == 1:
                arguments[name] = self.array(self.region_of(value))
            elif isinstance(value, int | float) and name in self.tuner.arg_names and name not in constexprs:
                arguments[name] = value
            elif value is not inspect.Parameter.empty:
                options.append(f"{name}={self.text_of(value)}".replace("{", "{{").replace("}", "}}"))
        arguments |= {it.name: self.array(it) for it in self.memory.regions if it.name not in arguments}

        file = f"{self.source.kernel}.py"
        has_output = any(self.access_to(it) in ("write", "read_write") for it in self.memory.regions)
        keys: dict[str, Any] = {
            "files": {file: self.source.text()},
            "options": options,
            "problem_size": [candidates.table(configurations, list(it)) for it in zip(*grids, strict=True)],
            "constants": constants,
            "restrictions": candidates.space.restrictions,
            "reference": None if has_output else "none",
        }
        job = Job(file, self.source.kernel, arguments, candidates.parameters, **keys, **self.tuner.job_keys)
        return job.set("kernel.compiler", sys.executable)

    def meta(self, given: dict[str, Any], config: Any) -> dict[str, Any]:
        """The keywords of the launch, made in the order of Triton's autotuner."""
        meta = config.all_kwargs() | given
        if config.pre_hook:
            config.pre_hook(meta)
        if self.tuner.has_hook:
            self.tuner.pre_hook(dict(meta))
        for name, heuristic in self.tuner.heuristics:
            meta[name] = heuristic(dict(meta))
        return meta

    def region_of(self, tensor: Any) -> Region:
        return self.memory.place_of(tensor)[0]

    def text_of(self, value: Any) -> str:
        """As the value of an option."""
        if is_descriptor(value):
            maker = self.source.expression(type(value))
            fields = [getattr(value, it.name) for it in dataclasses.fields(value)]
            return f"{maker}({', '.join(map(self.text_of, fields))})"
        if is_tensor(value):
            region, offset = self.memory.place_of(value)
            is_plain = offset == 0 and type_name(value) == region.dtype
            return region.name if is_plain else f"{region.name}.at({offset}, {type_name(value)!r})"
        if isinstance(value, tuple):
            parts = f"({''.join(f'{self.text_of(it)}, ' for it in value)})"
            return f"{self.source.expression(type(value))}(*{parts})" if hasattr(value, "_fields") else parts
        return self.source.expression(value)

    def access_to(self, region: Region) -> str:
        names = {name for name, _ in region.users}
        if names & set(self.tuner.scratch):
            return "scratch"
        if not names & self.access.written:
            return "read"
        # Poison would undo what a hook wrote, and a reference leaves none.
        return "read_write" if names & self.access.read or self.tuner.reference else "write"

    def array(self, region: Region) -> Any:
        access = self.access_to(region)
        contents = self.memory.contents(region, self.copies)
        if (
            access == "write"
            and self.copies
            and contents.tobytes() != self.memory.contents(region, {}).tobytes()
        ):
            access = "read_write"
        if access != "read_write" or self.tuner.reference is None:
            return argument(contents, access=access)
        return argument(contents, access=access, expect=self.memory.contents(region, self.expected))

    @functools.cached_property
    def expected(self) -> dict[str, Any]:
        assert self.tuner.reference is not None
        copies = self.memory.copies(self.named)
        if self.tuner.has_hook:
            self.tuner.pre_hook(dict(copies))
        call_with_arguments(self.tuner.reference, copies)
        return copies
