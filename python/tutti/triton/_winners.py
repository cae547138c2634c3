"""Winners that outlive a process: those that a decorator remembers, and those in results files."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import triton

from .._errors import warn
from .._results import FilePath, Results
from .._results import open as open_results
from .._space import Configuration
from ._candidates import config_of


def remembered(kernel: str, identity: Any, find: Callable[[], Configuration | None]) -> Configuration | None:
    """What `find` gave in any earlier process. Of several that ask at once, only one calls it."""
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    path = Path(root, "tutti", "triton", f"{kernel[:100]}-{digest}.json")
    with contextlib.suppress(OSError, ValueError):
        return dict(json.loads(path.read_text()))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+")
    except OSError as error:
        warn(f"the winner of {kernel} will not be remembered: {error}")
        return find()
    with file:
        # Some cluster file systems have no locks. Then each process tunes for itself.
        with contextlib.suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        with contextlib.suppress(ValueError):
            return dict(json.load(file))
        winner = find()
        file.truncate(0)
        if winner is not None:
            json.dump(winner, file)
        return winner


def winners_in(results: Results | FilePath, top: int = 1) -> Iterator[tuple[Configuration, dict[str, Any]]]:
    """Each one's parameters, and its campaign's constants and `device`."""
    native = (results if isinstance(results, Results) else open_results(results))._native
    campaigns = native.campaigns()
    for row in native.winners(top, "", "", False):
        campaign = campaigns[row["columns"]["campaign"]]
        values = {name: row["configuration"][name] for name in campaign["parameters"]}
        yield values, campaign["constants"] | {"device": campaign["device"]}


def configs(results: Results | FilePath, top: int = 1, device: str = "") -> list[triton.Config]:
    """The `top` best of each campaign, each once, for `triton.autotune`. `device` is part of a name."""
    rows = winners_in(results, top)
    found = [config_of(values) for values, row in rows if device.lower() in row["device"].lower()]
    return list(dict.fromkeys(found))


def as_source(listed: list[triton.Config]) -> str:
    """A Python list to paste."""
    lines = []
    for config in listed:
        launch = [f"{name}={it}" for name, it in config.all_kwargs().items() if name not in config.kwargs]
        lines.append(f"    triton.Config({config.kwargs!r}, {', '.join(launch)}),\n")
    return f"[\n{''.join(lines)}]"
