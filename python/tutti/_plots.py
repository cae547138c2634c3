"""Plots of the valid rows of each campaign, drawn with matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ._errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Series(NamedTuple):
    label: str
    rows: DataFrame
    objective: str
    maximize: bool


def _axes(ax: Axes | None) -> Axes:
    import matplotlib.pyplot

    return ax or matplotlib.pyplot.subplots()[1]


def _labelled(ax: Axes, campaigns: list[Series], x: str, y: str) -> Axes:
    ax.set(xlabel=x, ylabel=y)
    if len(campaigns) > 1:
        ax.legend()
    return ax


def progress(campaigns: list[Series], ax: Axes | None) -> Axes:
    ax = _axes(ax)
    for label, rows, objective, maximize in campaigns:
        rows = rows.sort_values("finished_s")
        best = rows[objective].cummax() if maximize else rows[objective].cummin()
        (line,) = ax.step(rows["finished_s"], best, where="post", label=label)
        ax.scatter(rows["finished_s"], rows[objective], s=8, alpha=0.4, color=line.get_color())
    return _labelled(ax, campaigns, "seconds", campaigns[0].objective)


def distribution(campaigns: list[Series], ax: Axes | None) -> Axes:
    ax = _axes(ax)
    for label, rows, objective, _ in campaigns:
        ax.hist(rows[objective].dropna(), bins=30, alpha=0.7, label=label)
    return _labelled(ax, campaigns, campaigns[0].objective, "configurations")


def parameter(campaigns: list[Series], name: str, ax: Axes | None) -> Axes:
    ax = _axes(ax)
    for label, rows, objective, _ in campaigns:
        # Values often double, so each gets a place of its own.
        rows = rows.sort_values(name, key=lambda it: it.astype(str) if it.dtype == object else it)
        ax.scatter(rows[name].astype(str), rows[objective], s=12, alpha=0.6, label=label)
    return _labelled(ax, campaigns, name, campaigns[0].objective)


def pair(campaigns: list[Series], x: str, y: str, ax: Axes | None) -> Axes:
    if len(campaigns) > 1:
        raise InputError(f"a plot of two parameters shows one campaign, and there are {len(campaigns)}")
    _, rows, objective, maximize = campaigns[0]
    best = rows.groupby([y, x])[objective].agg("max" if maximize else "min").unstack()
    ax = _axes(ax)
    image = ax.imshow(best, origin="lower", aspect="auto", cmap="viridis" if maximize else "viridis_r")
    ax.set_xticks(range(len(best.columns)), map(str, best.columns))
    ax.set_yticks(range(len(best.index)), map(str, best.index))
    ax.figure.colorbar(image, ax=ax, label=f"best {objective}")
    return _labelled(ax, campaigns, x, y)
