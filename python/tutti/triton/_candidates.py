"""What a decorator may choose from, as the parameters and restrictions of a job."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import triton

from .._errors import InputError
from .._space import Configuration, Space, value_lists
from .._tracing import literal
from ._source import Source

LAUNCH_KEYS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
MOST_CONFIGURATIONS = 200_000


def config_of(values: Mapping[str, Any]) -> triton.Config:
    launch = {name: values[name] for name in LAUNCH_KEYS if values.get(name) not in (None, 0)}
    launch |= {"num_stages": 0} if values.get("num_stages") == 0 else {}
    return triton.Config({name: it for name, it in values.items() if name not in LAUNCH_KEYS}, **launch)


def _tuple(parts: Iterable[str]) -> str:
    return f"({''.join(f'{part},' for part in parts)})"


class Candidates:
    """A parameter whose values are not all numbers of one kind, or all text, holds them as Python source."""

    def __init__(
        self, columns: Mapping[str, Sequence[Any]], source: Source, constants: Mapping[str, Any]
    ) -> None:
        self.parameters: dict[str, list[Any]] = {}
        self.as_source: dict[str, dict[str, Any]] = {}
        self.cells: dict[str, list[Any]] = {}
        for name, values in columns.items():
            cells: list[Any] = [it or 0 for it in values] if name == "maxnreg" else list(values)
            if {type(it) for it in cells} not in ({bool}, {int}, {float}, {str}):
                cells = [source.expression(it) for it in values]
                self.as_source[name] = dict(zip(cells, values, strict=True))
            self.cells[name], self.parameters[name] = cells, list(dict.fromkeys(cells))
        self.constants = constants
        self.space = Space(value_lists(constants) | self.parameters)
        self.listed: dict[tuple[Any, ...], triton.Config] = {}

    @classmethod
    def of_list(
        cls, configs: Sequence[triton.Config], defaults: Mapping[str, Any], source: Source
    ) -> Candidates:
        rows = [config.all_kwargs() for config in configs]
        names = list(dict.fromkeys(name for row in rows for name in row))
        self = cls({name: [row.get(name, defaults.get(name)) for row in rows] for name in names}, source, {})
        for config, cells in zip(configs, zip(*self.cells.values(), strict=True), strict=True):
            self.listed.setdefault(cells, config)
        # One for each prefix, so that the engine never walks the whole product.
        known = 1
        for count in range(1, len(names) + 1):
            prefixes = dict.fromkeys(_tuple(map(literal, cells[:count])) for cells in self.listed)
            if len(prefixes) < known * len(self.parameters[names[count - 1]]):
                self.space.restrict(f"{_tuple(names[:count])} in [{','.join(prefixes)}]")
            known = len(prefixes)
        return self

    @classmethod
    def of_space(
        cls, space: Mapping[str, Any], restrictions: Any, source: Source, constants: Mapping[str, Any]
    ) -> Candidates:
        self = cls(value_lists(space), source, constants)
        for restriction in (
            [restrictions] if isinstance(restrictions, str) or callable(restrictions) else restrictions
        ):
            self.space.restrict(restriction)
        return self

    def configurations(self) -> list[Configuration]:
        valid = self.space.valid()
        if not 0 < len(valid) <= MOST_CONFIGURATIONS:
            raise InputError(
                f"{len(valid)} configurations pass the restrictions; the decorator takes from 1 to "
                f"{MOST_CONFIGURATIONS}, and a job file any number"
            )
        return [
            {name: row[name] for name in self.parameters} for row in map(valid.__getitem__, range(len(valid)))
        ]

    def config(self, configuration: Configuration) -> triton.Config:
        cells = tuple(configuration.get(name) for name in self.parameters)
        listed = self.listed.get(cells) if len(cells) == len(configuration) else None
        values = {name: self.as_source.get(name, {}).get(it, it) for name, it in configuration.items()}
        return listed or config_of(values)

    def table(self, configurations: list[Configuration], values: list[Any]) -> str:
        """An expression that has each configuration's value, and names as few parameters as it can."""

        def by(names: list[str]) -> dict[tuple[Any, ...], Any] | None:
            found: dict[tuple[Any, ...], Any] = {}
            for configuration, value in zip(configurations, values, strict=True):
                if found.setdefault(tuple(configuration[name] for name in names), value) != value:
                    return None
            return found

        names = [name for name, listed in self.parameters.items() if len(listed) > 1]
        for name in reversed(names):
            if by(fewer := [it for it in names if it != name]) is not None:
                names = fewer
        if not names:
            return literal(values[0])
        rows = ",".join(
            f"({_tuple(map(literal, key))},{literal(it)})" for key, it in (by(names) or {}).items()
        )
        return f"[_value for _key, _value in [{rows}] if _key == {_tuple(names)}][0]"
