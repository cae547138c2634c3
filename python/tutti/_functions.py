"""How users' functions take their arguments, and what tells one version of a function from another."""

from __future__ import annotations

import contextlib
import difflib
import functools
import hashlib
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

from . import _core
from ._arrays import bytes_of, library_of, to_numpy
from ._errors import InputError
from ._numpy import np

Function = Callable[..., Any]


def name_of(function: Function) -> str:
    return str(getattr(function, "__qualname__", type(function).__name__))


def required_names(function: Function) -> list[str]:
    kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    parameters = inspect.signature(function).parameters.values()
    return [it.name for it in parameters if it.default is it.empty and it.kind not in kinds]


def _looks_mistyped(name: str, known: Collection[str]) -> bool:
    """The dict of all values is called p, config, params or the like, and not nearly like one of them."""
    usual = ("config", "configuration", "params", "parameters", "values", "row", "result")
    return (
        len(name) > 2
        and name not in usual
        and bool(difflib.get_close_matches(name, list(known), cutoff=0.75))
    )


def taking_mapping(function: Function, known: Collection[str]) -> Callable[[Mapping[str, Any]], Any]:
    """For a function that takes some of the `known` values by name, or all of them in one dict."""
    names = required_names(function)
    if names and all(name in known for name in names):
        return lambda values: function(**{name: values[name] for name in names})
    if len(names) <= 1 and not (names and _looks_mistyped(names[0], known)):
        return function
    unknown = next(name for name in names if name not in known)
    raise InputError(f"{name_of(function)} takes '{unknown}', but the names are {', '.join(known)}")


def call_with_arguments(function: Function, arguments: Mapping[str, Any]) -> Any:
    """For a function that takes some of a kernel's arguments by name, or all of them in order."""
    names = required_names(function)
    if names and all(name in arguments for name in names):
        return function(**{name: arguments[name] for name in names})
    return function(*arguments.values())


def digest_of(*things: Any) -> str:
    """Covers a function's code, and the numbers, text, arrays and functions that it names."""
    parts = _parts_of(things, set())
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def _values_named_by(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield from (function.__globals__[name] for name in code.co_names if name in function.__globals__)


def _parts_of(thing: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, bool | int | float | complex | str | bytes | np.generic):
        yield repr(thing)
    elif isinstance(thing, np.ndarray) or (library_of(thing) != "numpy" and hasattr(thing, "shape")):
        if not (array := to_numpy(thing)).dtype.hasobject:
            yield _core.hash_of(bytes_of(array))
    elif isinstance(thing, tuple):
        for element in thing:
            yield from _parts_of(element, seen)
    elif isinstance(thing, frozenset):
        yield from sorted(map(repr, thing))
    elif isinstance(thing, CodeType):
        yield from _parts_of((thing.co_code, thing.co_names, thing.co_consts), seen)
    elif isinstance(thing, functools.partial):
        yield from _parts_of((thing.func, thing.args, tuple(thing.keywords.items())), seen)
    elif inspect.ismethod(thing):
        yield from _parts_of(thing.__func__, seen)
    elif inspect.isfunction(thing) and id(thing) not in seen:
        seen.add(id(thing))
        yield from _parts_of((thing.__code__, thing.__defaults__), seen)
        for value in _values_named_by(thing):
            # The functions of other modules are taken not to change.
            if not inspect.isfunction(value) or value.__module__ == thing.__module__:
                yield from _parts_of(value, seen)
