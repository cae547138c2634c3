#!/usr/bin/env python3
"""Plots one campaign of a tutti results file: its times, the search's progress and each parameter's effect.

    scripts/plot_results.py results.h5 -o results.png

It needs h5py, pandas and matplotlib, and nothing of tutti.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FORMAT_VERSION = 2
PANELS_PER_ROW = 4
MOST_TICKS = 16


@dataclass
class Campaign:
    device: str
    parameters: list[str]
    trials: pd.DataFrame


def read_table(columns: h5py.Group) -> pd.DataFrame:
    return pd.DataFrame(
        {
            column.attrs["label"]: column.asstr(errors="replace")[:]
            if column.dtype.kind in "OS"
            else column[:]
            for column in columns.values()
        }
    )


def load_campaign(path: Path, number: int = 0) -> Campaign:
    if Path(f"{path}.journal").exists():
        raise ValueError(
            f"its job is running or was killed; plot the copy from `tutti merge {path} -o COPY.h5`"
        )
    with h5py.File(path) as file:
        if file.attrs.get("format") != "tutti results" or file.attrs["format_version"] > FORMAT_VERSION:
            raise ValueError(f"it is not a tutti results file up to version {FORMAT_VERSION}")
        if str(number) not in file["campaigns"]:
            raise ValueError(f"it has {len(file['campaigns'])} campaigns, numbered from 0, so no {number}")
        campaign = file["campaigns"][str(number)]
        trials = read_table(campaign["trials"])
        parameters = list(trials.columns[: len(campaign["parameters"])])
        return Campaign(campaign.attrs["device"], parameters, trials)


def competing(campaign: Campaign) -> pd.DataFrame:
    """The valid rows, without estimates and rows outside the current space."""
    trials = campaign.trials
    keep = (trials.status == "ok") & trials.time_ms.notna()
    for label in trials.columns[len(campaign.parameters) :]:
        if label.rpartition("mark.")[2] in ("estimate", "outside") and trials[label].dtype == bool:
            keep &= ~trials[label]
    return trials[keep]


def plot_parameter(axes: Axes, times: pd.Series, values: pd.Series) -> None:
    effect = times.groupby(values).agg(["min", "median"])
    places = range(len(effect))
    axes.plot(places, effect["median"].to_numpy(), "o-", label="median")
    axes.plot(places, effect["min"].to_numpy(), "o-", label="best")
    step = math.ceil(len(effect) / MOST_TICKS)
    axes.set_xticks(places[::step], [str(value)[:16] for value in effect.index[::step]], rotation=90)
    axes.set(xlabel=values.name, ylabel="time (ms)")
    axes.legend()


def plot(campaign: Campaign) -> Figure:
    valid = competing(campaign)
    if valid.empty:
        raise ValueError("the campaign has no valid result")
    times = valid.time_ms / valid.drift
    varied = [name for name in campaign.parameters if valid[name].nunique() > 1]
    count = 2 + len(varied)
    rows, columns = math.ceil(count / PANELS_PER_ROW), min(count, PANELS_PER_ROW)
    figure = Figure(figsize=(4 * columns, 3.2 * rows), layout="constrained")
    figure.suptitle(
        f"{campaign.device}: {len(valid):,} valid of {len(campaign.trials):,}, fastest {times.min():.4g} ms"
    )
    histogram, progress, *others = (figure.add_subplot(rows, columns, k + 1) for k in range(count))
    histogram.hist(times[times <= times.quantile(0.95, interpolation="higher")].to_numpy(), bins=50)
    histogram.set(xlabel="time (ms), fastest 95%", ylabel="configurations")
    progress.step(times.index.to_numpy() + 1, times.cummin().to_numpy(), where="post")
    progress.set(xlabel="configurations tried", ylabel="best so far (ms)")
    for axes, name in zip(others, varied, strict=True):
        plot_parameter(axes, times, valid[name])
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png, .svg or .pdf file")
    parser.add_argument("--campaign", type=int, default=0, help="its number (default: 0)")
    given = parser.parse_args()
    matplotlib.rcParams["text.parse_math"] = False  # A name with dollar signs stays text.
    try:
        plot(load_campaign(given.results, given.campaign)).savefig(given.output)
    except (OSError, ValueError) as error:
        print(f"{given.results}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
