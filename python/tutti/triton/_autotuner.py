from __future__ import annotations

import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

import triton
from triton.runtime import autotuner
from triton.runtime.jit import JITFunction

from .._errors import Error, InputError, warn
from .._job import Job, JobKeys, SearchKeys, given_keys
from .._results import FilePath, Results
from .._space import Configuration, value_lists
from .._tuning import _leaves_the_end_open, tune
from ._call import Call
from ._candidates import LAUNCH_KEYS, Candidates, config_of
from ._source import Source
from ._tensors import tensors_in, type_name
from ._winners import remembered, winners_in

# Names that a job keeps for itself.
RESERVED = {name: f"{name}_" for name in ("step", "device", "status", "error", "samples", "registers")}

# Two threads that tuned at once would disturb each other's times.
_TUNING = threading.RLock()


def _is_plain(value: Any) -> bool:
    return type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))


class TuningKeys(SearchKeys, total=False):
    rtol: float
    atol: float
    baseline: Mapping[str, Any]


class Autotuner(autotuner.Autotuner):
    """What `autotune` makes. `cache` has each key's winner, and `results` the latest tuning's."""

    def __init__(
        self,
        fn: Any,
        configs: Sequence[triton.Config] | None = None,
        key: Sequence[str] = (),
        prune_configs_by: Mapping[str, Any] | None = None,
        reset_to_zero: Sequence[str] | None = None,
        restore_value: Sequence[str] | None = None,
        pre_hook: Callable[..., Any] | None = None,
        post_hook: Callable[..., Any] | None = None,
        warmup: int | None = None,
        rep: int | None = None,
        use_cuda_graph: bool = False,
        do_bench: Any = None,
        cache_results: bool = True,
        *,
        space: Mapping[str, Any] | None = None,
        restrictions: Any = (),
        reference: Callable[..., Any] | None = None,
        scratch: Sequence[str] = (),
        winners: FilePath | Iterable[FilePath] = (),
        progress: Any = None,
        **keys: Any,
    ) -> None:
        super().__init__(
            fn,
            fn.arg_names,
            configs,
            key,
            reset_to_zero,
            restore_value,
            pre_hook,
            post_hook,
            prune_configs_by,
        )
        self.heuristics: list[tuple[str, Callable[[dict[str, Any]], Any]]] = []
        self.kernel = fn
        while not isinstance(self.kernel, JITFunction) and hasattr(self.kernel.fn, "arg_names"):
            self.heuristics += getattr(self.kernel, "values", {}).items()
            self.kernel = self.kernel.fn
        name = self.base_fn.__name__
        if (space is None and restrictions) or (space is not None and (configs or prune_configs_by)):
            raise InputError(f"{name}: give `configs` and `prune_configs_by`, or `space` and `restrictions`")
        if unknown := {*self.reset_to_zero, *self.restore_value, *scratch} - set(self.arg_names):
            raise InputError(f"{name} has no argument {', '.join(sorted(unknown))}")
        if (warmup, rep, do_bench) != (None, None, None):
            warn(f"{name}: warmup, rep and do_bench have no effect, since tutti decides how often to time")
        declared = self.kernel.signature.parameters.values() if isinstance(self.kernel, JITFunction) else ()
        self.defaults = {it.name: it.default for it in declared if it.default is not it.empty}
        self.has_hook = pre_hook is not None or bool(self.reset_to_zero)
        self.has_choice = space is not None or len(self.configs) > 1
        self.space, self.restrictions, self.reference, self.scratch = space, restrictions, reference, scratch
        self.remembers, self.progress = cache_results, progress
        self.winner_files = [winners] if isinstance(winners, str | os.PathLike) else list(winners)
        self.job_keys = given_keys(keys, TuningKeys)
        if space is not None and _leaves_the_end_open(cast(JobKeys, keys)):
            self.job_keys["converge"] = True
        # The cache is as in Triton's autotuner, and a caller who waits has no use for a profile.
        settings = {"measure.cache": "warm" if use_cuda_graph else "cold", "measure.profile": "off"}
        self.job_keys["settings"] = settings | dict(keys.get("settings") or {})
        self.results: Results | None = None

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named = self._named(args, kwargs)
        config = self.configs[0]
        if self.has_choice or self.winner_files:
            types = [
                it.dtype for value in named.values() if type(value) is not int for it in tensors_in(value)
            ]
            key = (*(named[name] for name in self.keys if name in named), *types)
            config = self.cache.get(key) or self._choose(key, args, kwargs)
        self.best_config = config
        if config.pre_hook is not None:
            config.pre_hook(named | config.all_kwargs())
        return self.fn.run(*args, **config.all_kwargs() | kwargs)

    def job(self, grid: Any, /, *args: Any, **kwargs: Any) -> Job:
        """The job that `kernel[grid](*args, **kwargs)` would tune, to save or submit."""
        named, source = self._named(args, kwargs), Source(self.kernel)
        candidates = self._candidates(args, kwargs | {"grid": grid, "warmup": False}, source)
        return Call(self, source, named).job(grid, candidates, self._constants(named))

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        keywords = {name: it for name, it in kwargs.items() if name not in ("grid", "warmup")}
        return dict(zip(self.arg_names, args, strict=False), **keywords)

    def _constants(self, named: dict[str, Any]) -> dict[str, Any]:
        """What tells this key's results from another's."""
        values = {RESERVED.get(name, name): named[name] for name in self.keys if name in named}
        constants = {name: it if _is_plain(it) else str(it) for name, it in values.items()}
        types = [type_name(it) for name in self.arg_names for it in tensors_in(named.get(name))]
        return constants | {"dtypes": " ".join(types)}

    def _candidates(self, args: tuple[Any, ...], kwargs: dict[str, Any], source: Source) -> Candidates:
        named = self._named(args, kwargs)
        if self.space is not None:
            candidates = Candidates.of_space(self.space, self.restrictions, source, self._constants(named))
        else:
            self.nargs = dict(zip(self.arg_names, args, strict=False))
            candidates = Candidates.of_list(self.prune_configs(kwargs), self.defaults, source)
        if twice := named.keys() & candidates.parameters.keys():
            raise InputError(f"the call gives {', '.join(sorted(twice))}, which is also tuned")
        return candidates

    def _choose(self, key: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> triton.Config:
        if not isinstance(self.kernel, JITFunction):
            # TRITON_INTERPRET is set, so there is nothing to time.
            first = {name: it[0] for name, it in value_lists(self.space or {}).items()}
            return config_of(first) if first else self.configs[0]
        named, source = self._named(args, kwargs), Source(self.kernel)
        constants = self._constants(named)
        driver = triton.runtime.driver.active
        ordinal = driver.get_current_device()
        gpu = driver.get_device_interface().get_device_name(ordinal)

        def find() -> Configuration | None:
            return self._tune(Call(self, source, named), kwargs["grid"], candidates, constants, ordinal)

        with _TUNING:
            if key in self.cache:
                return self.cache[key]
            candidates = self._candidates(args, kwargs, source)
            winner = self._loaded(gpu, constants)
            if winner is None and self.remembers:
                choices = (candidates.parameters, candidates.space.restrictions)
                winner = remembered(
                    source.kernel, (source.text(), triton.__version__, gpu, constants, choices), find
                )
            elif winner is None:
                winner = find()
            if winner is None:
                return candidates.config(candidates.configurations()[0])
            self.cache[key] = candidates.config(winner)
            return self.cache[key]

    def _loaded(self, gpu: str, constants: dict[str, Any]) -> Configuration | None:
        """The winner for this GPU and key in `winners`. With nothing to tune, that of the nearest key."""

        def distance(row: dict[str, Any]) -> float:
            total = 0.0
            for name, own in constants.items():
                other = row.get(name, own)
                if other != own:
                    are_sizes = all(type(it) is int and it > 0 for it in (own, other))
                    total += abs(math.log(own / other)) if are_sizes else math.inf
            return total

        rows = [it for path in self.winner_files for it in winners_in(path) if it[1]["device"] == gpu]
        values, row = min(rows, key=lambda it: distance(it[1]), default=({}, None))
        if row is not None and distance(row) < (1e-12 if self.has_choice else math.inf):
            return {name: it for name, it in values.items() if name in (*self.arg_names, *LAUNCH_KEYS)}
        if self.winner_files and not self.has_choice:
            raise InputError(f"{self.base_fn.__name__}: `winners` has none for {gpu} and {constants}")
        return None

    def _tune(
        self, call: Call, grid: Any, candidates: Candidates, constants: dict[str, Any], ordinal: int
    ) -> Configuration | None:
        """None for a launch that does nothing."""
        if len(configurations := candidates.configurations()) == 1:
            return configurations[0]
        start = time.monotonic()
        while True:
            job = call.job(grid, candidates, constants)
            if call.is_empty:
                return None
            try:
                self.results = tune(
                    job, backend="cuda", device=ordinal, ranks="alone", progress=self.progress
                )
                break
            except Error as error:
                # Only a branch that this call never takes writes to that tensor.
                unwritten = re.search(r"left no number in '(\w+)'", str(error))
                if unwritten is None or unwritten[1] in call.access.read:
                    raise
                call.access.read.add(unwritten[1])
        self.bench_time = time.monotonic() - start
        self._tell(self.results, constants)
        return self.results.best

    def _tell(self, results: Results, constants: dict[str, Any]) -> None:
        name = self.base_fn.__name__
        rows = results._native.rows(False)
        faulty = [
            row for row in rows if row["status"] in ("wrong_result", "out_of_bounds", "crash", "timeout")
        ]
        if faulty:
            first = faulty[0]
            warn(
                f"{name}: {len(faulty)} of {len(rows)} configurations were left out as faulty; "
                f"{first['configuration']} gave {first['status']}: {first['message']}"
            )
        if triton.knobs.autotuning.print:
            print(f"tutti tuned {name} for {constants} in {self.bench_time:.2f} s:\n{results}")


def autotune(*args: Any, **kwargs: Any) -> Callable[[Any], Autotuner]:
    """Takes the place of `triton.autotune`. It takes all that `Autotuner` does after the kernel."""
    return lambda fn: Autotuner(fn, *args, **kwargs)
