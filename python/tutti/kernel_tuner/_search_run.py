"""One call of `tune_kernel`: runs the engine, and turns what it reports into entries, lines and a cache."""

from __future__ import annotations

import json
import math
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .. import _core
from .._errors import InputError, TuningError, warn
from .._job import Job
from .._ranks import rank
from .._results import Results
from .._session import Session
from .._tuning import replay_job, tune_in
from ._cache import Cache
from ._entries import PHASES, Entries
from ._missing import Unsupported
from .util import Entry, get_best_config, get_pareto_results

Observe = Callable[[Entry], None]


class SearchRun:
    def __init__(
        self, entries: Entries, objectives: dict[str, bool], cache: Cache | None, quiet: bool, verbose: bool
    ) -> None:
        self.entries = entries
        self.objectives = objectives
        self.cache = cache
        self.quiet = quiet or rank() != 0
        self.verbose = verbose
        self.results: list[Entry] = []
        self.winners: list[Entry] = []
        self.env: dict[str, Any] = {}
        self._started = time.perf_counter()
        self._known: dict[tuple[Any, ...], Entry] = {}
        for entry in cache.entries.values() if cache else ():
            self._known[self._key(entries.parameters.listed(entry))] = entry
        self._cached = set(self._known)
        # The engine knows time by its own name, and asks for the others.
        self._engine_names = {
            name: "time_ms" if name == "time" else f"objective_{k}" for k, name in enumerate(objectives)
        }
        for name in objectives:
            if name != "time" and entries.output_observers:
                raise Unsupported(
                    f"the objective '{name}' beside an observer of outputs",
                    "pick from the results afterwards, or use tutti.tune with the objective 'error'",
                )

    def measure(
        self, job: Job, keys: Mapping[str, Any], devices: list[str], observe: Observe | None = None
    ) -> None:
        """`observe` adds to the entry of each valid configuration, after the search."""
        asked = {
            engine_name: "nan" for engine_name in self._engine_names.values() if engine_name != "time_ms"
        }
        job = job._changed({**keys, **self._objective_keys()})._changed({"settings": self.entries.settings})
        for name, formula in asked.items():
            job.set(f"metrics.{name}", formula)
        session = Session()
        session.known_results = session.guarded(self._begin, [])
        session.on_trial = session.guarded(lambda row: self._receive(row, is_whole=observe is None), None)
        session.metric = session.guarded(self._objective_value, math.nan) if asked else None
        try:
            self._conclude(tune_in(session, job, devices, None, False, "launched"), observe)
        finally:
            if self.cache:
                self.cache.close()

    def simulate(self, keys: Mapping[str, Any]) -> None:
        if self.cache is None or not self.cache.entries:
            raise InputError("simulation_mode needs a cache file with results")
        space = self.entries.parameters.space
        valid = space.valid()
        rows: dict[str, Entry] = {}
        for key, entry in self._known.items():
            row = dict(zip(space.values, key, strict=True))
            if row in valid:
                self.entries.with_metrics(entry)
                rows[str(len(rows))] = row | self._recorded(entry)
        if len(rows) < len(valid):
            warn(f"{self.cache.path} has {len(rows)} of the {len(valid)} configurations; only those count")
        header = {"device_name": "cache", "tune_params_keys": list(space.values), "tune_params": space.values}
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, self.cache.path.name.removesuffix(".gz"))
            table.write_text(json.dumps({**header, "objective": "time", "cache": rows}))
            job = replay_job(table, {**keys, **self._objective_keys()})
            found = tune_in(Session(), job, ["", "", ""], None, False, "alone")._native
        self.results = [self._known[self._key(row["configuration"])] for row in found.rows(of_final=False)]
        self.winners = [
            self._known[self._key(row["configuration"])] for row in found.winners(1, "", "", False)
        ]
        for entry in self.results:
            self._show(entry)
        spent = sum(entry.get(name, 0) for entry in self.results for name in PHASES)
        self.env |= {
            "device_name": self.cache.header.get("device_name"),
            "simulation": True,
            "simulated_time": spent,
        }

    def finish(self) -> tuple[list[Entry], dict[str, Any]]:
        totals = {f"total_{name}": sum(entry.get(name, 0) for entry in self.results) for name in PHASES}
        overhead = 1000 * (time.perf_counter() - self._started) - sum(totals.values())
        self.env |= totals | {"overhead_time": max(overhead, 0.0), "tutti_version": _core.version}
        if len(self.objectives) > 1:
            best = get_pareto_results(self.results, list(self.objectives), list(self.objectives.values()))
            self.env["best_config"] = best
        else:
            best = [get_best_config(self.winners, *next(iter(self.objectives.items())))]
            self.env["best_config"] = best[0]
        if not self.quiet:
            print(
                f"\nBest for {', '.join(self.objectives)}, with the leaders timed again:",
                *map(self.entries.line, best),
                sep="\n",
            )
        return self.results, self.env

    def _key(self, configuration: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(configuration[name] for name in self.entries.parameters.given)

    def _objective_keys(self) -> dict[str, Any]:
        maximized = [self._engine_names[name] for name, higher in self.objectives.items() if higher]
        return {"objective": list(self._engine_names.values()), "maximize": maximized or False}

    def _value(self, entry: Entry, objective: str) -> float:
        if objective not in entry:
            raise InputError(f"the objective '{objective}' is no metric, and no observer gives it")
        return float(entry[objective])

    def _recorded(self, entry: Entry) -> dict[str, Any]:
        row = {name: entry[name] for name in (*PHASES, "times") if name in entry}
        if "__error__" in entry:
            return row | {"time": entry["__error__"]}
        values = {name: self._value(entry, it) for it, name in self._engine_names.items() if it != "time"}
        return row | values | {"time": entry["time"]}

    def _objective_value(self, engine_name: str, known: dict[str, Any], row: _core.Row) -> float | None:
        for objective, name in self._engine_names.items():
            if name == engine_name:
                row["configuration"] = known
                entry = self.entries.measured(row, self._known.get(self._key(known)))
                return self._value(self.entries.with_metrics(entry), objective)
        return None

    def _begin(self, device_name: str, problem_size: list[int]) -> list[_core.Row]:
        if not self.quiet and not self.results:
            print(f"Using: {device_name}")
        if self.cache is None:
            return []
        self.cache.open(device_name, problem_size, self.objectives)
        return [self.entries.row_of(entry) for entry in self._known.values()]

    def _receive(self, row: _core.Row, is_whole: bool) -> None:
        key = self._key(row["configuration"])
        if row["status"] == "wrong_result":
            named = ", ".join(
                f"{name}={value}" for name, value in zip(self.entries.parameters.given, key, strict=True)
            )
            raise TuningError(f"Kernel result verification failed for: {named}: {row['message']}")
        if key not in self._known:
            self._known[key] = self.entries.measured(row, None)
        if is_whole:
            self._publish(self._known[key], is_new=key not in self._cached)

    def _publish(self, entry: Entry, is_new: bool) -> None:
        self._show(self.entries.with_metrics(entry))
        if is_new and self.cache:
            self.cache.add(entry)

    def _show(self, entry: Entry) -> None:
        if self.quiet:
            return
        if "__error__" not in entry:
            print(self.entries.line(entry))
        elif self.verbose:
            print(f"skipped {self.entries.line(entry)}: {entry.get('tutti_message', '').strip()}")

    def _conclude(self, results: Results, observe: Observe | None) -> None:
        found = results._native
        campaign, *others = found.campaigns()
        if others:
            raise Unsupported("tuning on several device models", "choose a device, or use tutti.tune")
        self.env |= {
            "device_name": campaign["device"],
            "architecture": campaign["architecture"],
            "compiler": campaign["compiler"],
        }
        if campaign["architecture"].startswith("sm_"):
            self.env["compute_capability"] = campaign["architecture"].removeprefix("sm_")
        rows = found.rows(of_final=False)
        finals = {self._key(row["configuration"]): row for row in found.rows(of_final=True)}
        for row in rows:
            key = self._key(row["configuration"])
            if key not in self._known:  # Only rank 0 hears of the rows as they come.
                self._known[key] = self.entries.measured(row, None)
            entry = self._known[key]
            if key in finals:
                self._update_from_final(entry, finals[key])
            if observe is None:
                self.entries.with_metrics(entry)
            else:
                if "__error__" not in entry and key not in self._cached:
                    observe(entry)
                self._publish(entry, is_new=key not in self._cached)
            self.results.append(entry)
        self.winners += [
            self._known[self._key(row["configuration"])] for row in found.winners(1, "", "", False)
        ]
        self._warn_of_failures(
            [row for row in (*rows, *finals.values()) if self._key(row["configuration"]) not in self._cached]
        )

    def _update_from_final(self, entry: Entry, row: _core.Row) -> None:
        """The final's time is the better one, and a lucky sample should not lead the list."""
        if row["status"] != "ok":
            entry.clear()
            entry |= self.entries.measured(row, None)
        elif row["samples_ms"] and "__error__" not in entry:
            entry["time"] = row["columns"]["time_ms"]

    def _warn_of_failures(self, rows: list[_core.Row]) -> None:
        """Kernel Tuner would have stopped at these, or not have noticed them."""
        for status in dict.fromkeys(
            row["status"] for row in rows if row["status"] not in ("ok", "launch_error")
        ):
            failed = [row for row in rows if row["status"] == status]
            first = f"{failed[0]['configuration']}: {failed[0]['message']:.1000}"
            warn(f"{len(failed)} configurations ended in {status}, first {first}")
