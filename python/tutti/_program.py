"""The `tutti` program, which is part of the package."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping
from typing import Any

from . import _core
from ._arrays import plain
from ._errors import InputError, MachineError, warn

BAD_INPUT = 2


class Submission(str):
    """What `tutti submit` printed."""

    @property
    def job_id(self) -> int | None:
        """Slurm's number for the job, or None after a dry run."""
        found = re.match(r"Submitted batch job (\d+)", self)
        return int(found[1]) if found else None


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """True is a bare flag, a list repeats one, and a dict gives NAME=VALUE for each entry."""
    flags = []
    for name, value in plain(dict(options)).items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, dict):
            value = [f"{key}={_core.spelling(entry)}" for key, entry in value.items()]
        if value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            flags += [f"{flag}={element}" for element in (value if isinstance(value, list) else [value])]
    return flags


def call_program(*words: str, folder: str | None = None) -> str:
    """What it prints. Its errors are raised, and its warnings are passed on."""
    done = subprocess.run(
        [_core.program(), *words], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
    )
    remarks = done.stderr.decode(errors="replace").strip()
    if done.returncode != 0:
        kind = InputError if done.returncode == BAD_INPUT else MachineError
        raise kind(
            remarks.removeprefix("tutti: error: ") or f"tutti {words[0]} exited with {done.returncode}"
        )
    if remarks:
        warn(remarks.removeprefix("tutti: warning: "))
    return done.stdout.decode(errors="replace")
