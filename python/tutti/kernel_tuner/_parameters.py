"""`tune_params` and `restrictions`."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping
from typing import Any

from .._arrays import plain
from .._functions import Function, required_names
from .._space import Space
from ._missing import ALTERNATIVES, Unsupported

SETTINGS_OF_THE_CARD = ("nvml_pwr_limit", "nvml_gr_clock", "nvml_mem_clock", "tegra_gr_clock")


def _for_engine(value: Any) -> Any:
    """A value such as a tuple or None goes by its text, which is what a macro would hold."""
    return plain(value) if isinstance(plain(value), bool | int | float | str) else str(value)


class Parameters:
    def __init__(self, tune_params: Mapping[str, Any], restrictions: Any = None) -> None:
        for name in SETTINGS_OF_THE_CARD:
            if name in tune_params:
                raise Unsupported(f"the parameter {name}", ALTERNATIVES["observers.nvml"])
        self.given = {name: list(values) for name, values in tune_params.items()}
        self._originals = {
            name: {_for_engine(it): it for it in values} for name, values in self.given.items()
        }
        self._by_text = [
            name
            for name, pairs in self._originals.items()
            if any(plain(it) != key for key, it in pairs.items())
        ]
        self.space = Space({name: list(pairs) for name, pairs in self._originals.items()})
        is_single = isinstance(restrictions, str) or callable(restrictions)
        for restriction in [restrictions] if is_single else restrictions or []:
            self.space.restrict(
                restriction if isinstance(restriction, str) else self._restriction(restriction)
            )

    def narrowed(self, pinned: Mapping[str, Any]) -> Parameters:
        narrow = copy.copy(self)
        narrow.space = Space(self.space.values | {name: [value] for name, value in pinned.items()})
        narrow.space.restrictions = self.space.restrictions
        return narrow

    def listed(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        """An entry's configuration as the engine knows it."""
        listed = {name: _for_engine(entry[name]) for name in self.given}
        for name in self._by_text:
            # A cache holds a tuple as a list.
            same = (key for key, it in self._originals[name].items() if plain(it) == plain(entry[name]))
            listed[name] = next(same, listed[name])
        return listed

    def original(self, configuration: Mapping[str, Any]) -> dict[str, Any]:
        """A configuration of the engine as the script knows it."""
        values = {name: configuration[name] for name in self.given}
        return values | {name: self._originals[name][values[name]] for name in self._by_text}

    def taking_dict(self, function: Function) -> Callable[[Mapping[str, Any]], Any]:
        return lambda _values: function(self.original(_values) if self._by_text else _values)

    def template(self, text: str) -> str:
        """Text in which the parameters' names stand for their values."""
        return re.sub(
            r"\w+", lambda word: f"{{{word[0]}}}" if word[0] in self.given else word[0], escaped(text)
        )

    def _restriction(self, function: Function) -> Function:
        if type(function).__module__.startswith("constraint"):
            raise Unsupported(
                f"python-constraint's {type(function).__name__}", "write it as a string or a lambda"
            )
        names = required_names(function)
        if len(names) <= 1 and not self._takes_a_value(function, names):
            return self.taking_dict(function)
        if not all(name in self.given for name in names):
            names = list(self.given)
        return self.taking_dict(lambda values: function(*(values[name] for name in names)))

    def _takes_a_value(self, function: Function, names: list[str]) -> bool:
        """`lambda p: ...` may well take the dict although a parameter is named p."""
        if not names or names[0] not in self.given:
            return False
        try:
            function(self.given[names[0]][0])
        except (TypeError, AttributeError, IndexError):
            return False
        except ArithmeticError:
            return True
        return True


def escaped(text: str) -> str:
    """As a template with nothing to fill in."""
    return text.replace("{", "{{").replace("}", "}}")
