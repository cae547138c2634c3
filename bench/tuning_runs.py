"""Runs tutti for the GPU benchmarks, each time with cold caches unless told otherwise."""

import csv
import io
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TUTTI = os.environ.get("TUTTI", str(ROOT / "build" / "tutti"))
CAPACITY = Path(TUTTI).parent / "bench" / "bench_compile_capacity"
CONVOLUTION = ROOT / "jobs/convolution/job.toml"
MATMUL = ROOT / "jobs/matmul/job.toml"
TILED_GRID = {"grid_div_x": ["block_size_x", "tile_x"], "grid_div_y": ["block_size_y", "tile_y"]}

# The driver keeps a cache of its own, which NVRTC also uses.
os.environ["CUDA_CACHE_DISABLE"] = "1"


@dataclass
class Run:
    seconds: float
    rows: list[dict[str, str]]
    best: dict[str, Any]
    summary: str

    @property
    def rate(self) -> float:
        return len(self.rows) / self.seconds

    @property
    def compiles(self) -> int:
        return sum(row["program"] == "compiled" for row in self.rows)


def output_of(*command: object, env: dict[str, str] | None = None) -> str:
    done = subprocess.run([str(word) for word in command], env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} gave exit code {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def source_of(path: Path) -> str:
    prelude = (ROOT / "src/backends/tutti_prelude.h").read_text().replace("#pragma once", "")
    return path.read_text().replace('#include "tutti_prelude.h"', prelude)


def rows_of(results: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(output_of(TUTTI, "export", results, "--format", "csv"))))


def sample_of(count: int) -> list[object]:
    return ["--strategy", "random_sample", "--max-evaluations", count, "--seed", 1]


def tune(
    job: Path,
    *flags: object,
    cache: Path | None = None,
    launchers: Sequence[Sequence[object]] = ((),),
    program: str = TUTTI,
    results: Path | None = None,
) -> Run:
    """Times the whole command. Each launcher is the words before one copy of it on an mpirun line."""
    with tempfile.TemporaryDirectory() as folder:
        results = results or Path(folder) / "results.h5"
        command = [
            word for words in launchers for word in (*words, program, "tune", job, "-o", results, *flags)
        ]
        start = time.perf_counter()
        summary = output_of(*command, env=os.environ | {"XDG_CACHE_HOME": str(cache or folder)})
        seconds = time.perf_counter() - start
        return Run(
            seconds, rows_of(results), json.loads(output_of(TUTTI, "best", results, "--json"))[0], summary
        )


def edited_copy(job: Path, folder: Path, changes: dict[str, str]) -> Path:
    copy = Path(tempfile.mkdtemp(dir=folder)) / job.name
    shutil.copytree(job.parent, copy.parent, dirs_exist_ok=True)
    text = job.read_text()
    for old, new in changes.items():
        if old not in text:
            raise ValueError(f"{job} has no '{old}'")
        text = text.replace(old, new)
    copy.write_text(text)
    return copy


def slow_matmul(folder: Path, size: int) -> Path:
    """Verified against its baseline, since the host's reference would take minutes."""
    reference = 'reference = { file = "reference.c", function = "matmul", options = ["-O3"] }'
    return edited_copy(MATMUL, folder, {"n = 2048": f"n = {size}", reference: ""})


def graph_ms(launch: Any, repeats: int = 200) -> float:
    """The median time of one launch when many are replayed back to back from a CUDA graph."""
    import cupy

    with cupy.cuda.Stream(non_blocking=True) as stream:
        launch()
        stream.begin_capture()
        for _ in range(repeats):
            launch()
        graph = stream.end_capture()
        return event_ms(graph.launch) / repeats


def event_ms(work: Any, samples: int = 9) -> float:
    """The median time of `work`, queued behind another run of it so that the GPU never waits."""
    import cupy

    times = []
    for _ in range(samples):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        work()
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, stop))
    return float(sorted(times)[samples // 2])
