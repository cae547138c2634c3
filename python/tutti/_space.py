"""A job's parameters and restrictions, and Python functions of them as the engine's expressions."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._arrays import plain
from ._errors import InputError
from ._functions import Function, name_of, taking_mapping
from ._tracing import literal, trace

Configuration = dict[str, Any]
OfConfiguration = Callable[[Mapping[str, Any]], Any]

# These keep a table within the engine's limit on the length of an expression.
WORD_BITS = 60
MOST_TRUTHS = 300_000
MOST_VALUES = 8_000


def value_lists(named: Mapping[str, Any]) -> dict[str, list[Any]]:
    lists = {}
    for name, values in named.items():
        is_single = isinstance(values, str) or not isinstance(values, Iterable)
        lists[name] = plain(
            [values] if is_single else sorted(values) if isinstance(values, set) else list(values)
        )
    return lists


class _Needs(BaseException):
    def __init__(self, name: str) -> None:
        self.name = name


class _Partial(Mapping[str, Any]):
    """A configuration that tells which of its other values a function asks for."""

    def __init__(self, names: Mapping[str, Any], given: Configuration) -> None:
        self.names = names
        self.given = given

    def __getitem__(self, name: str) -> Any:
        if name in self.names and name not in self.given:
            raise _Needs(name)
        return self.given[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class Space:
    """Functions become expressions, so that the engine builds the space, and so that they can travel."""

    def __init__(self, values: dict[str, list[Any]]) -> None:
        self.values = values
        self.restrictions: list[str] = []

    def restrict(self, restriction: str | Function) -> None:
        if isinstance(restriction, str):
            self.restrictions.append(restriction)
            return
        function = taking_mapping(restriction, self.values)
        if traced := self._traced(function, as_truth=True):
            self.restrictions.append(traced)
            return
        index, truths = self._table(lambda p: "1" if function(p) else "0", "0", MOST_TRUTHS, restriction)
        starts = range(0, len(truths), WORD_BITS)
        words = ",".join(hex(int("".join(reversed(truths[k : k + WORD_BITS])), 2)) for k in starts)
        self.restrictions.append(f"[{words}][{index} // {WORD_BITS}] >> {index} % {WORD_BITS} & 1")

    def expression(self, value: Any) -> Any:
        """A function as an expression, and anything else as it is."""
        if isinstance(value, list | tuple):
            return [self.expression(element) for element in value]
        if not callable(value):
            return plain(value)
        function = taking_mapping(value, self.values)
        if traced := self._traced(function, as_truth=False):
            return traced
        index, values = self._table(lambda p: literal(function(p)), "1", MOST_VALUES, value)
        return f"[{', '.join(values)}][{index}]"

    def axes(self, value: Any) -> list[Any]:
        """One expression for each axis. A function may give several at once."""
        if callable(value):
            function = taking_mapping(value, self.values)
            first = function(self.sample(1)[0])
            if isinstance(first, list | tuple):
                value = [lambda _values, axis=axis: function(_values)[axis] for axis in range(len(first))]
        expressions = self.expression(value)
        return expressions if isinstance(expressions, list) else [expressions]

    def valid(self) -> _core.Space:
        return _core.Space(self.values, self.restrictions)

    def sample(self, count: int) -> list[Configuration]:
        """The same valid configurations each time."""
        space = self.valid()
        if len(space) == 0:
            raise InputError("the space is empty: no configuration passes the restrictions")
        return [space[k] for k in random.Random(1).sample(range(len(space)), min(count, len(space)))]

    def _traced(self, function: OfConfiguration, as_truth: bool) -> str | None:
        """None unless it agrees with the function, which may have looked at a symbol's type, say."""
        sample = self.sample(200)
        try:
            text = trace(function, list(self.values), as_truth)
            code = compile(text, "<traced>", "eval")
            for configuration in sample:
                traced, real = eval(code, vars(math) | configuration), function(configuration)
                if (bool(traced) != bool(real)) if as_truth else (traced != real):
                    return None
        except Exception:
            # If the fault is the function's own, the table shows it again, with real values.
            return None
        return text

    def _table(
        self, function: OfConfiguration, filler: str, limit: int, user: Function
    ) -> tuple[str, list[str]]:
        """Its result for each combination of the values that it reads, and the expression that picks one."""
        names: list[str] = []
        while math.prod(len(self.values[name]) for name in names) <= limit:
            combinations = itertools.product(*(self.values[name] for name in names))
            try:
                table = [
                    self._entry(function, dict(zip(names, it, strict=True)), filler) for it in combinations
                ]
                return self._index(names), table
            except _Needs as needs:
                names.append(needs.name)
        raise InputError(
            f"{name_of(user)} would have to be called for over {limit} combinations of {', '.join(names)}: "
            "split it up, or use only arithmetic and comparisons"
        )

    def _entry(self, function: OfConfiguration, given: Configuration, filler: str) -> str:
        try:
            return str(function(_Partial(self.values, given)))
        except Exception:
            # An earlier restriction may guard the function against these values.
            if len(_core.Space(self.values | value_lists(given), self.restrictions)) > 0:
                raise
            return filler

    def _index(self, names: list[str]) -> str:
        index = "0"
        for name in names:
            index = f"({index} * {len(self.values[name])} + {_position(name, self.values[name])})"
        return index


def _position(name: str, values: list[Any]) -> str:
    """An expression for a value's place in its list. Whole numbers are looked up by a remainder."""
    if all(isinstance(value, int) for value in values):
        for modulus in range(len(values), 4 * len(values) + 100):
            places = {value % modulus: k for k, value in enumerate(values)}
            if len(places) == len(values):
                return f"[{','.join(str(places.get(k, 0)) for k in range(modulus))}][{name} % {modulus}]"
    listed = ", ".join(f"({k}, {literal(value)})" for k, value in enumerate(values))
    return f"max(_k for _k, _value in [{listed}] if _value == {name})"
