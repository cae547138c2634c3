"""`strategy`, `strategy_options` and the objectives."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import Any

from .._errors import InputError
from .._strategy import Strategy
from . import strategies
from ._missing import ALTERNATIVES, OWN_STRATEGY, Unsupported
from ._parameters import Parameters

# What the flags of `python -m tutti.kernel_tuner` put in place of a script's choices.
OVERRIDES: dict[str, Any] = {}

# tutti's strategies go on until their budget is spent, so they need one.
DEFAULT_EVALUATIONS = 100

LOWER_IS_BETTER = ("time", "energy", "cost", "loss")
HIGHER_IS_BETTER = (
    "fitness",
    "GFLOP/s",
    "TFLOP/s",
    "GB/s",
    "TB/s",
    "GFLOPS/W",
    "TFLOPS/W",
    "GFLOP/J",
    "TFLOP/J",
)


def directions(objective: Any, higher_is_better: Any, objectives: Any = None) -> dict[str, bool]:
    """Whether each objective is maximised."""
    if objectives:
        if not isinstance(objectives, Mapping):
            raise InputError("objectives takes a dict that says for each name whether higher is better")
        return dict(objectives)
    names = list(objective) if isinstance(objective, list | tuple) else [objective or "time"]
    given = (
        higher_is_better if isinstance(higher_is_better, list | tuple) else [higher_is_better] * len(names)
    )
    if len(given) != len(names):
        raise InputError("objective and objective_higher_is_better differ in length")
    for name, higher in zip(names, given, strict=True):
        if higher is None and name not in LOWER_IS_BETTER + HIGHER_IS_BETTER:
            raise InputError(f"give objective_higher_is_better for the objective '{name}'")
    return {
        name: name in HIGHER_IS_BETTER if it is None else bool(it)
        for name, it in zip(names, given, strict=True)
    }


def _strategy(given: Any) -> Any:
    if isinstance(given, type) and issubclass(given, Strategy):
        return given
    if not isinstance(given, str):
        raise Unsupported(
            f"the custom strategy {getattr(given, '__name__', type(given).__name__)}", OWN_STRATEGY
        )
    name = given.replace(" ", "_")
    if name != "auto" and vars(strategies).get(name) != name:
        raise Unsupported(f"the strategy '{given}'", ALTERNATIVES["strategies"])
    return name


def search_keys(
    strategy: Any, options: Mapping[str, Any] | None, seed: int | None, parameters: Parameters
) -> dict[str, Any]:
    """As keywords of tutti.tune. Without a strategy, only what the options say."""
    rest = dict(options or {})
    keys: dict[str, Any] = {"seed": secrets.randbits(31) if seed is None else seed, "settings": {}}
    for option, key in (("max_fevals", "max_evaluations"), ("time_limit", "time_limit")):
        if (budget := rest.pop(option, None)) is not None:
            keys[key] = budget
    if (start := rest.pop("x0", None)) is not None:
        keys["settings"]["search.start"] = [
            parameters.listed(dict(zip(parameters.given, start, strict=True)))
        ]
    if not rest.pop("constraint_aware", True):
        raise Unsupported(
            "constraint_aware=False", "every strategy respects the restrictions, so leave it out"
        )
    if strategy is not None:
        keys["strategy"] = _strategy(strategy)
        if keys["strategy"] not in ("brute_force", "random_sample") and "time_limit" not in keys:
            keys.setdefault("max_evaluations", DEFAULT_EVALUATIONS)
    if "strategy" in OVERRIDES:
        keys["strategy"] = OVERRIDES["strategy"]
    elif rest:
        keys["strategy_options"] = rest
    for key in OVERRIDES.keys() - {"strategy"}:
        keys[key] = min(OVERRIDES[key], keys.get(key, OVERRIDES[key]))
    return keys
