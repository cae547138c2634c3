"""Writes a Python function of the parameters as an expression, by calling it with symbols for numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from ._arrays import plain

MOST_BRANCHES = 100

# Expressions that must all hold.
Clauses = tuple[str, ...]
NEVER: Clauses = ("False",)


class _Branch(BaseException):
    """The function tested a condition. It is no Exception, so that the function does not catch it."""

    def __init__(self, condition: str) -> None:
        self.condition = condition


def literal(value: Any) -> str:
    if isinstance(value, _Term):
        return value.text
    value = plain(value)
    if not isinstance(value, bool | int | float | str):
        raise TypeError(f"no expression holds a {type(value).__name__}")
    return f"({value!r})" if repr(value).startswith("-") else repr(value)


class _Term:
    """A value that is known only as an expression. What it lacks, such as int(), raises a TypeError."""

    __array_ufunc__ = None

    def __init__(self, text: str, decided: Mapping[str, bool]) -> None:
        self.text = text
        self.decided = decided

    def __bool__(self) -> bool:
        if self.text not in self.decided:
            raise _Branch(self.text)
        return self.decided[self.text]

    def __repr__(self) -> NoReturn:
        raise TypeError("a parameter has no text yet")

    def __hash__(self) -> NoReturn:
        raise TypeError("a parameter has no value yet")


def _define(name: str, form: str) -> None:
    def method(self: _Term, *others: Any) -> _Term:
        return _Term(form.format(self.text, *map(literal, others)), self.decided)

    setattr(_Term, f"__{name}__", method)


_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_BITS = {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"}
for _name, _sign in (_ARITHMETIC | _BITS).items():
    _define(_name, f"({{0}} {_sign} {{1}})")
    _define(f"r{_name}", f"({{1}} {_sign} {{0}})")
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(_name, f"({{0}} {_sign} {{1}})")
for _name, _form in {"neg": "(-{0})", "abs": "abs({0})", "ceil": "ceil({0})", "floor": "floor({0})"}.items():
    _define(_name, _form)


def _both_ways(condition: str, if_true: Clauses, if_false: Clauses) -> Clauses:
    """The more clauses, the smaller the groups of parameters that the engine has to search together."""
    if if_false == NEVER:
        return NEVER if if_true == NEVER else (condition, *if_true)
    if if_true == NEVER:
        return (f"(not {condition})", *if_false)
    return (
        *(f"(not {condition} or {clause})" for clause in if_true if clause not in if_false),
        *(f"({condition} or {clause})" for clause in if_false if clause not in if_true),
        *(clause for clause in if_true if clause in if_false),
    )


def trace(function: Callable[[Mapping[str, Any]], Any], names: list[str], as_truth: bool) -> str:
    """Follows every branch of the function. It raises if the function does what no expression can."""
    branches = 0

    def follow(decided: dict[str, bool]) -> Clauses:
        nonlocal branches
        try:
            result = function({name: _Term(name, decided) for name in names})
            return (() if result else NEVER) if as_truth else (literal(result),)
        except _Branch as branch:
            condition = branch.condition
        branches += 1
        if branches > MOST_BRANCHES:
            raise TypeError("it has too many branches")
        if_true, if_false = follow({**decided, condition: True}), follow({**decided, condition: False})
        if as_truth:
            return _both_ways(condition, if_true, if_false)
        return (f"({if_true[0]} if {condition} else {if_false[0]})",)

    return " and ".join(follow({})) or "True"
