"""Kernel Tuner's three calls. Its own documentation describes their arguments."""

from __future__ import annotations

import functools
import itertools
import math
import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from .._arrays import Array, bytes_of, library_of
from .._errors import InputError, TuningError, warn
from .._functions import Function
from .._job import Job
from .._results import Run
from .._tuning import run
from ._cache import Cache
from ._code import Code
from ._entries import Entries
from ._kernel import RUNNER_SETTINGS, UNSAID, Check, Kernel, chosen_devices
from ._parameters import Parameters
from ._search import directions, search_keys
from ._search_run import SearchRun
from .file_utils import get_t4_metadata, get_t4_results
from .util import Entry

FilePath = str | os.PathLike[str]


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Function | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | str = 0,
    platform: int | str = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: FilePath | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: bool | None = None,
    parallel: bool | int | None = None,
    observers: Sequence[Any] | None = None,
    objective: str | Sequence[str] | None = None,
    objective_higher_is_better: bool | Sequence[bool] | None = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
) -> tuple[list[Entry], dict[str, Any]]:
    """Returns a dict for each configuration that was tried, and one that describes the run."""
    _warn_of_log(log)
    if iterations < 1:
        raise InputError("iterations must be at least 1")
    parameters = Parameters(tune_params, restrictions)
    keys = search_keys(strategy or "brute_force", strategy_options, seed, parameters)
    entries = Entries(parameters, metrics, observers)
    stored = Cache(cache, kernel_name, problem_size, parameters.given) if cache else None
    search = SearchRun(
        entries, directions(objective, objective_higher_is_better, objectives), stored, quiet, verbose
    )
    if simulation_mode:
        search.simulate(keys)
        return search.finish()

    if not isinstance(parallel, bool) and parallel:
        warn(f"parallel={parallel} uses every device that this process sees; for more, start it under mpirun")
    code = Code(kernel_source, lang, compiler, parameters)
    kernel = Kernel(
        *(kernel_name, code, problem_size, arguments, (grid_div_x, grid_div_y, grid_div_z), block_size_names),
        *(smem_args, cmem_args, texmem_args, compiler_options, defines),
    )
    check = Check(answer, atol, verify, only_returned=bool(entries.output_observers))
    devices = chosen_devices(code.language, device, platform, parallel)
    parts = _parts(parameters, kernel.tunable_keys())
    with code.compiler_chosen():
        for part in parts:
            job = kernel.job(part, check).set("measure.samples", iterations)
            observe = functools.partial(_observe_outputs, job, devices, entries, answer, len(arguments))
            search.measure(
                job, _share_of(keys, part, len(parts)), devices, observe if entries.output_observers else None
            )
    search.env |= {"iterations": iterations, "compiler_options": compiler_options}
    return search.finish()


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int | str = 0,
    platform: int | str = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | None = None,
) -> list[Any]:
    """Returns every argument after one launch. CuPy's and PyTorch's arrays are also changed in place."""
    _warn_of_log(log)
    parameters = Parameters({name: [value] for name, value in params.items()})
    code = Code(kernel_source, lang, compiler, parameters)
    kernel = Kernel(
        *(kernel_name, code, problem_size, arguments, (grid_div_x, grid_div_y, grid_div_z), block_size_names),
        *(smem_args, cmem_args, texmem_args, compiler_options, defines),
    )
    with code.compiler_chosen():
        done = _run_once(
            kernel.job(parameters, Check(only_returned=True)),
            {},
            chosen_devices(code.language, device, platform),
        )
    if not quiet:
        print(f"Using: {done.columns['device']}")
    results = []
    for k, given in enumerate(arguments):
        results.append(done.outputs.get(f"arg{k}", given))
        if f"arg{k}" in done.outputs:
            _write_back(given, results[-1])
    return results


def tune_kernel_T1(
    input_filepath: FilePath,
    cache_filepath: FilePath | None = None,
    objective: str = "time",
    objective_higher_is_better: bool = False,
    simulation_mode: bool = False,
    output_T4: bool = True,
    iterations: int = 7,
    device: int | str | None = None,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
) -> tuple[Any, Any]:
    """Tunes a T1 file. Returns its metadata and results in the T4 format, or else what `tune_kernel` does."""
    job = Job.load(input_filepath).set("measure.samples", iterations)
    for key, value in RUNNER_SETTINGS.items():
        job.set(key, value)
    stated = tomllib.loads(job.text())
    described = job._native.describe()
    parameters = Parameters(described["parameters"], stated.get("space", {}).get("restrictions"))
    own_search = {f"search.{key}": value for key, value in stated.get("search", {}).items()}
    keys = search_keys(strategy, strategy_options, own_search.get("search.seed"), parameters)
    stored = Cache(cache_filepath, described["function"], None, parameters.given) if cache_filepath else None
    search = SearchRun(
        Entries(parameters), directions(objective, objective_higher_is_better), stored, True, False
    )
    if simulation_mode:
        search.simulate(_with_file_search(keys, own_search))
    else:
        if not any(it.keys() & {"expect", "expect_file"} for it in stated["arguments"]):
            job.set("verify", {"enabled": False})
            job._unsaid = UNSAID
        search.measure(job, keys, ["", "", "" if device is None else str(device)])
    results, env = search.finish()
    if output_T4:
        return get_t4_metadata(), get_t4_results(results, parameters.given, objective)
    return results, env


def _with_file_search(keys: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A replay has no job, so it gets the file's [search], less what the call replaces."""
    replaced = {"objective", "maximize", *keys}
    replaced |= {"options"} if keys.keys() & {"strategy", "strategy_options"} else set()
    kept = {key: value for key, value in own.items() if key.removeprefix("search.") not in replaced}
    return keys | {"settings": kept | keys["settings"]}


def _warn_of_log(log: int | None) -> None:
    if log is not None:
        warn("log has no effect, since tutti keeps no log; verbose=True says why configurations fail")


def _parts(parameters: Parameters, names: list[str]) -> list[Parameters]:
    """A job's arrays are fixed, so each choice of the Tunable arguments is a job of its own."""
    for name in names:
        if name not in parameters.given:
            raise InputError(f"a Tunable follows '{name}', which is not in tune_params")
    choices = itertools.product(*(parameters.space.values[name] for name in names))
    parts = [parameters.narrowed(dict(zip(names, choice, strict=True))) for choice in choices]
    return [part for part in parts if not names or len(part.space.valid()) > 0] or parts[:1]


def _share_of(keys: dict[str, Any], part: Parameters, parts: int) -> dict[str, Any]:
    share = dict(keys)
    if parts > 1:
        starts = [it for it in keys["settings"].get("search.start", []) if it in part.space.valid()]
        share["settings"] = {"search.start": starts} if starts else {}
        if "max_evaluations" in keys:
            share["max_evaluations"] = math.ceil(keys["max_evaluations"] / parts)
        if "time_limit" in keys:
            share["time_limit"] = keys["time_limit"] / parts
    return share


def _run_once(job: Job, configuration: Mapping[str, Any], devices: list[str]) -> Run:
    _, platform, device = devices
    done = run(job, configuration=configuration, platform=platform, device=device, samples=1)
    if not done.ok:
        raise TuningError(f"the kernel ended in {done.status}: {done.message}")
    return done


def _observe_outputs(
    job: Job, devices: list[str], entries: Entries, answer: Any, count: int, entry: Entry
) -> None:
    outputs = _run_once(job, entries.parameters.listed(entry), devices).outputs
    for observer in entries.output_observers:
        observer.process_output(answer, [outputs.get(f"arg{k}") for k in range(count)])
        entry |= observer.get_results()


def _write_back(given: Any, result: Array) -> None:
    library = library_of(given)
    if library == "cupy":
        given[...] = sys.modules["cupy"].asarray(result)
    elif library == "torch" and given.is_cuda:
        contents = sys.modules["torch"].from_numpy(bytes_of(result))
        given.detach().copy_(contents.view(given.dtype).reshape(given.shape))
