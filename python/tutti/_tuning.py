from __future__ import annotations

import math
import os
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from . import _arrays, _core, _ranks
from ._errors import InputError, Interrupted, TuningError
from ._functions import taking_mapping
from ._job import Arguments, Job, JobKeys, SearchKeys, Source, given_keys
from ._progress import Progress, progress_bar
from ._results import FilePath, Results, Run
from ._session import Session

ProgressChoice = bool | Callable[[Progress], None] | None


def tune(
    source: Source | Job,
    function: str | None = None,
    arguments: Arguments = (),
    parameters: Mapping[str, Any] | None = None,
    *,
    output: FilePath | None = None,
    overwrite: bool = False,
    backend: str = "",
    platform: str = "",
    device: str | int = "",
    ranks: _ranks.Ranks = "launched",
    progress: ProgressChoice = None,
    **keys: Unpack[JobKeys],
) -> Results:
    """Finds the fastest correct configuration of a kernel, a dict of formulas, a `Job` or a job file.

    `output` is a results file, which is resumed if it exists. Raises `TuningError` if there is no winner.
    A kernel that is given no budget and no other strategy is tuned until the search converges.
    """
    if function is not None and _leaves_the_end_open(keys):
        keys["converge"] = True
    job = _job_from(source, function, arguments, parameters, keys)
    session = _session_with(progress)
    return tune_in(session, job, [backend, platform, str(device)], output, overwrite, ranks)


def replay(
    recorded: FilePath,
    *,
    output: FilePath | None = None,
    progress: ProgressChoice = None,
    **keys: Unpack[SearchKeys],
) -> Results:
    """Searches recorded results in place of a device, as `tutti tune --replay` does."""
    return tune_in(_session_with(progress), replay_job(recorded, keys), ["", "", ""], output, False, "alone")


def run(
    source: Source | Job,
    function: str | None = None,
    arguments: Arguments = (),
    configuration: Mapping[str, Any] | None = None,
    *,
    backend: str = "",
    platform: str = "",
    device: str | int = "",
    **keys: Unpack[JobKeys],
) -> Run:
    """Compiles, verifies and times one configuration. A kernel that fails gives a `Run` that says so."""
    values = _arrays.plain(dict(configuration or {}))
    if function is not None and keys.get("reference") is None:
        keys["reference"] = "none"
    job = _job_from(source, function, arguments, values if function is not None else None, keys)
    session = Session()
    session.unsaid = job._unsaid
    devices = [backend, platform, str(device)]
    done = session.run(
        lambda: _core.run(job._native, session, session.stop, devices, values), job._services.values()
    )
    if session.error is not None:
        raise session.error
    assert done is not None
    row, raw_outputs = done
    outputs = {}
    for name, (type_name, shape, contents) in raw_outputs.items():
        dtype = job._dtypes[name] if name in job._dtypes else _arrays.dtype_named(type_name)
        outputs[name] = _arrays.output_from(contents, shape, dtype)
    time_ms = row["columns"].get("time_ms", math.nan)
    return Run(
        row["configuration"],
        row["status"],
        row["message"],
        time_ms,
        row["samples_ms"],
        row["columns"],
        outputs,
    )


def replay_job(recorded: FilePath, keys: Mapping[str, Any]) -> Job:
    given = given_keys(keys, SearchKeys, " for a replay")
    if "samples" in given or any(not key.startswith("search.") for key in given.get("settings", {})):
        raise TypeError("a replay measures nothing, so it takes only the keys of [search]")
    job = Job._holding(_core.Job())._changed(given)
    job._native = _core.replay_job(os.fspath(recorded), job._native)
    return job


def tune_in(
    session: Session,
    job: Job,
    devices: list[str],
    output: FilePath | None,
    overwrite: bool,
    ranks: _ranks.Ranks,
) -> Results:
    session.unsaid = job._unsaid
    communicator = _ranks.communicator_of(ranks)
    if communicator is not None:
        _ranks.require_same_functions(
            communicator, [it for role, it in job._services.items() if role != "strategy"]
        )
    if job._metrics and session.metric is None:
        session.metric = session.guarded(lambda name, known, row: _metric(job, name, known, row), math.nan)
    path = "" if output is None else os.fspath(output)
    outcome = session.run(
        lambda: _core.tune(job._native, session, session.stop, devices, path, overwrite, communicator),
        job._services.values(),
    )
    if outcome is None:
        assert session.error is not None
        if isinstance(session.error, InputError) and "data file" in str(session.error):
            session.error.add_note("NAME.bin is your array NAME: seed random arrays, or give overwrite=True")
        raise session.error
    state, message, native = outcome
    if communicator is not None:
        native = _ranks.shared_results(communicator, native)
    results = Results(native)
    if isinstance(session.error, KeyboardInterrupt):
        interrupted = Interrupted(_where_kept(results, path))
        interrupted.results = results
        raise interrupted from None
    if session.error is not None:
        session.error.add_note(f"tutti: {_where_kept(results, path)}")
        raise session.error
    if state != "done":
        error = TuningError(message + _first_failure(native))
        error.results = results
        raise error
    return results


def _leaves_the_end_open(keys: JobKeys) -> bool:
    given = {key: value for key, value in keys.items() if value is not None}
    given |= {key.removeprefix("search."): value for key, value in (keys.get("settings") or {}).items()}
    endings = ("max_evaluations", "fraction", "time_limit", "stagnation", "converge", "command", "search")
    return given.get("strategy", "auto") == "auto" and not any(key in given for key in endings)


def _job_from(
    source: Source | Job,
    function: str | None,
    arguments: Arguments,
    parameters: Mapping[str, Any] | None,
    keys: JobKeys,
) -> Job:
    is_job_file = isinstance(source, str | os.PathLike) and os.fspath(source).endswith((".toml", ".json"))
    if isinstance(source, str | os.PathLike) and is_job_file:
        source = Job.load(source)
    if not isinstance(source, Job):
        return Job(source, function, arguments, parameters, **keys)
    if function is not None or len(arguments) > 0 or parameters is not None:
        raise TypeError("a job has its own function, arguments and parameters: change them with Job.set")
    return source._changed(given_keys(keys, SearchKeys, " for a job that exists"))


def _session_with(progress: ProgressChoice) -> Session:
    return Session(progress if callable(progress) else progress_bar(progress))


def _metric(job: Job, name: str, known: dict[str, Any], row: _core.Row) -> float | None:
    if name not in job._metrics:
        return None
    values = {**row["columns"], "samples_ms": row["samples_ms"], **known}
    return float(taking_mapping(job._metrics[name], values)(values))


def _where_kept(results: Results, path: str) -> str:
    if not results._native.campaigns():
        return "stopped before the first result"
    if not path:
        path = os.path.join(tempfile.mkdtemp(prefix="tutti-"), "stopped.h5")
        results.save(path)
    return f"the results are kept in {path}, and the same call with output={path!r} resumes"


def _first_failure(results: _core.Results) -> str:
    table = results.table()
    for status, message in zip(table["status"], table["message"], strict=True):
        if status != "ok":
            return f"; the first failure was {status}: {message}"
    return ""
