"""The other processes that mpirun or srun started with this script."""

from __future__ import annotations

import atexit
import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._errors import InputError
from ._services import Service

# "launched", "alone", or a communicator of mpi4py.
Ranks = Literal["launched", "alone"] | Any


def rank() -> int:
    """This process's rank under mpirun or srun, and otherwise 0."""
    return _core.launched_rank()


def _leave() -> None:
    # A rank that ends without this makes the launcher end the others, which would be waiting for it.
    if not hasattr(sys, "last_value"):
        _core.end_mpi()


def communicator_of(ranks: Ranks) -> int | None:
    if not isinstance(ranks, str) and hasattr(ranks, "py2f"):
        return int(ranks.py2f())
    if ranks not in ("launched", "alone"):
        raise InputError(f"ranks takes 'launched', 'alone' or a communicator of mpi4py, not {ranks!r}")
    if ranks == "alone" or not _core.is_one_of_several_ranks():
        return None
    was_started = _core.has_mpi_started()
    world = _core.join_launched_ranks()
    if not was_started:
        atexit.register(_leave)
    return world


def require_same_functions(communicator: int, services: list[Service]) -> None:
    """Only rank 0's job is used, but each rank answers with its own functions."""
    for service in services:
        differs = _core.broadcast(communicator, service.key.encode()).decode() != service.key
        if _core.holds_on_any_rank(communicator, differs):
            raise InputError(
                f"{service.name} differs between ranks, or uses values that do, and cannot travel from "
                "rank 0: seed your random numbers"
            )


def shared_results(communicator: int, results: _core.Results) -> _core.Results:
    """Rank 0's, so that the rest of the script works on every rank."""
    is_first = _core.rank_in(communicator) == 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.h5")
        if is_first and results.campaigns():
            results.save(str(path), False)
        contents = _core.broadcast(communicator, path.read_bytes() if path.exists() else b"")
        if is_first or not contents:
            return results
        path.write_bytes(contents)
        return _core.Results.open(str(path))
