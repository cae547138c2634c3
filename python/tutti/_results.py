from __future__ import annotations

import contextlib
import functools
import html
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _core, _plots
from ._arrays import Array
from ._errors import InputError, warn
from ._numpy import np
from ._program import call_program, flags_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FilePath = str | os.PathLike[str]


def _frame(data: Any) -> DataFrame:
    # Importing pandas takes longer than a small job.
    import pandas

    return pandas.DataFrame(data)


@dataclass(frozen=True)
class Run:
    """What happened to one configuration."""

    configuration: dict[str, Any]
    status: str
    message: str
    time_ms: float
    samples_ms: list[float] = field(repr=False)
    columns: dict[str, Any] = field(repr=False)
    outputs: dict[str, Array] = field(repr=False)
    """By argument, right or wrong, if the kernel ran to its end."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"


@dataclass(frozen=True)
class Report:
    """One page of HTML that loads nothing else. A notebook shows it in place."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@dataclass(frozen=True)
class Explanation:
    """It prints as its text."""

    text: str
    campaigns: list[dict[str, Any]]
    """What `tutti explain --json` gives."""

    def __repr__(self) -> str:
        return self.text


class Results:
    """The results of a job as they were at one moment."""

    def __init__(self, native: _core.Results, name: str = "results.h5") -> None:
        self._native = native
        self._name = name

    @functools.cached_property
    def trials(self) -> DataFrame:
        """A row for each configuration of each campaign, with the columns of `tutti export`."""
        table = self._native.table()
        return _frame({name: _column(cells) for name, cells in table.items()})

    @functools.cached_property
    def samples(self) -> DataFrame:
        """A row for each timed launch of the search. `trial` is a row of `trials`."""
        counts, times = self._native.samples()
        trial = np.repeat(np.arange(len(counts)), counts)
        place = np.arange(len(trial)) - (np.cumsum(counts, dtype=int) - counts)[trial]
        return _frame(
            {"trial": trial, "sample": place, "time_ms": np.frombuffer(times, np.float32).astype(float)}
        )

    @property
    def winners(self) -> DataFrame:
        """The winner of each campaign, as it was timed in the final."""
        return self.top(1)

    def top(self, count: int = 10, *, where: str = "", metric: str = "", maximize: bool = False) -> DataFrame:
        """The best of each campaign, best first. The options are those of `tutti best`."""
        rows = self._native.winners(max(count, 0), where, metric, maximize)
        frame = _frame([row["columns"] for row in rows])
        order = [name for name in self._native.column_names() if name in frame or not rows]
        return frame.reindex(columns=order + [added for added in frame if added not in order])

    @property
    def best(self) -> dict[str, Any]:
        """The winner's parameters, if there is one campaign."""
        campaigns, winners = self._native.campaigns(), self._native.winners(1, "", "", False)
        if len(campaigns) > 1:
            raise InputError(f"there are {len(campaigns)} campaigns, each with its own winner: see `winners`")
        if not winners:
            raise InputError("no configuration was valid, so there is no winner: see `trials`")
        return {name: winners[0]["configuration"][name] for name in campaigns[0]["parameters"]}

    def summary(self) -> str:
        """The text that ends `tutti tune`."""
        return self._native.summary()

    def standings(self, **options: Any) -> list[dict[str, Any]]:
        """What `tutti best --json` tells of each campaign: the gain, its interval, ties and cautions."""
        with self._as_file() as path:
            return list(json.loads(call_program("best", path, "--json", *flags_of(options))))

    def explain(self, **options: Any) -> Explanation:
        """Why each winner wins and what limits it, as `tutti explain` tells. The options are its flags."""
        with self._as_file() as path:
            words = ("explain", path, *flags_of(options))
            return Explanation(call_program(*words), json.loads(call_program(*words, "--json")))

    def assembly(self, kind: Literal["ptx", "sass"] = "sass", **options: Any) -> str:
        """The winner's code. Of several campaigns, choose one with `device`, `problem` or `campaign`."""
        with self._as_file() as path:
            return call_program("explain", path, *flags_of({kind: True, **options}))

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a results file, from which the same job resumes."""
        self._native.save(os.fspath(path), overwrite)

    def export(self, path: FilePath, format: str = "csv", **options: Any) -> None:
        """As `tutti export`: csv, json, t4, kernel-tuner, header or bundle. The options are its flags."""
        with self._as_file() as source:
            call_program("export", source, *flags_of({"format": format, "output": path, **options}))

    def report(self, path: FilePath | None = None, **options: Any) -> Report:
        """The page of `tutti report`, which is also written to `path` if there is one."""
        with self._as_file() as source:
            text = call_program("report", source, *flags_of({"output": path or "-", **options}))
        return Report(text if path is None else Path(path).read_text(encoding="utf-8"))

    def plot_progress(self, ax: Axes | None = None) -> Axes:
        """Each result and the best so far, over the tuning clock."""
        return _plots.progress(self._valid_rows(), ax)

    def plot_distribution(self, ax: Axes | None = None) -> Axes:
        """A histogram of the objective."""
        return _plots.distribution(self._valid_rows(), ax)

    def plot_parameters(self, x: str, y: str | None = None, ax: Axes | None = None) -> Axes:
        """The objective for each value of a parameter, or its best for each pair of values of two."""
        for name in (x, y):
            if name is not None and name not in self.trials:
                raise InputError(f"the results have no column '{name}'")
        valid = self._valid_rows()
        return _plots.parameter(valid, x, ax) if y is None else _plots.pair(valid, x, y, ax)

    def __str__(self) -> str:
        return self.summary()

    __repr__ = __str__

    def _valid_rows(self) -> list[_plots.Series]:
        trials = self.trials
        good = trials[
            (trials["status"] == "ok") & (trials["final_status"].isna() | (trials["final_status"] == "ok"))
        ]
        if good.empty:
            raise InputError("no configuration was valid, so there is nothing to plot")
        campaigns = self._native.campaigns()
        return [
            _plots.Series(
                f"{number}: {it['device']}", good[good["campaign"] == number], it["objective"], it["maximize"]
            )
            for number, it in enumerate(campaigns)
        ]

    @contextlib.contextmanager
    def _as_file(self) -> Iterator[str]:
        """For the program. A running job's own file may have moved on since it was read."""
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, self._name)
            self.save(path)
            yield path


def _column(cells: list[Any]) -> Any:
    """pandas takes a column with no value at all for one of objects."""
    return cells if any(cell is not None for cell in cells) else np.full(len(cells), np.nan)


def open(path: FilePath) -> Results:
    """Reads a finished, running or killed job, or another tuner's file. It changes nothing on disk."""
    native = _core.Results.open(os.fspath(path))
    for warning in native.warnings():
        warn(warning)
    return Results(native, Path(path).stem + ".h5")


@contextlib.contextmanager
def _as_files(inputs: tuple[Results | FilePath, ...]) -> Iterator[list[str]]:
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(it._as_file()) if isinstance(it, Results) else os.path.abspath(it)
            for it in inputs
        ]


def compare(*sides: Results | FilePath, **options: Any) -> DataFrame:
    """As `tutti compare --json`, with a row for each pair of campaigns. The options are its flags."""
    import pandas

    with _as_files(sides) as paths:
        pairs = json.loads(call_program("compare", *paths, "--json", *flags_of(options)))
    return pandas.json_normalize(pairs, max_level=1)


def merge(*inputs: Results | FilePath, output: FilePath | None = None, **options: Any) -> Results:
    """Joins the results of separate jobs, as `tutti merge` does. The options are its flags."""
    with _as_files(inputs) as paths, tempfile.TemporaryDirectory() as folder:
        output = output or os.path.join(folder, "merged.h5")
        call_program("merge", *paths, *flags_of({"output": output, **options}))
        return open(output)
