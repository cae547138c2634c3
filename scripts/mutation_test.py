#!/usr/bin/env python3
"""Plants small bugs in the kernels under jobs/, and reports those that verification misses.

    scripts/mutation_test.py --backend cuda --mutants 500 --json mutants.json

The mutants of one job become the values of a parameter, and are tuned at a small size against the truth of
the unmutated kernel. Those that pass are tuned again against that kernel's own outputs with no tolerance.
What passes that too is equivalent; the rest are survivors. The exit code is 1 if a mutant got no verdict.
"""

import argparse
import collections
import copy
import csv
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]

# Constants and parameters. Where a kernel allows it, sizes are a multiple of no block, and tiles are above 1.
SETTINGS: dict[str, dict[str, int]] = {
    "compaction": {"n": 10007, "per_thread": 2},
    "compiler_options": {"n": 333, "per_thread": 2},
    "convolution": {"width": 75, "height": 41, "tile_x": 2, "tile_y": 2},
    "fortran": {"n": 52, "strip": 16, "columns_at_once": 2},
    "grayscale": {"n": 10007, "per_thread": 2},
    "histogram": {"n": 50021},
    "host_cpp": {"n": 1001, "width": 4},
    "matmul": {"n": 256, "tile_x": 8, "tile_y": 8},
    "merge_sort": {"n": 4096, "per_thread": 2},
    "mixed_precision": {"rows": 9, "columns": 1100},
    "naive_brighten": {"n": 10007},
    "naive_distances": {"n": 45, "features": 11},
    "naive_transpose": {"n": 45},
    "openmp": {"n": 75, "tile": 16},
    "reduction": {"n": 600012, "loads": 2},
    "scan": {"n": 20011, "block_size_x": 64},
    "separable": {"n": 75, "row_tile": 2, "column_tile": 4},
    "stencil3d": {"n": 19, "tile_z": 2},
    "templates": {"n": 75, "tile": 64},
    "texture": {"n": 45, "tile_y": 2},
    "vector_add": {"n": 10007, "per_thread": 2},
}

# For each kind, patterns and their replacements.
RULES = {
    "bound": [
        (r" < ", " <= "),
        (r" <= ", " < "),
        (r" > ", " >= "),
        (r" >= ", " > "),
        (r" < (\w+)(?=[;)]| &&| \?)", r" < \1 - 1"),
        (r"(for \(int \w+ = )0;", r"\g<1>1;"),
        (r"(do \w+ = )1,", r"\g<1>2,"),
    ],
    "barrier": [(r"BARRIER\(\);|__syncthreads\(\);", ";"), (r"ATOMIC_ADD\(&?([^,]+), ", r"(\1 += ")],
    "index": [
        (r"(?<=[\w)])\]", " + 1]"),
        (r"(?<=[\w)])\]", " - 1]"),
        (r"(?<=_ID_)X\b", "Y"),
        (r"(?<=_ID_)Y\b", "X"),
        (r"(?<=Idx\.)x\b", "y"),
        (r"(?<=Idx\.)y\b", "x"),
    ],
    "operator": [
        (r" \+ ", " - "),
        (r" - ", " + "),
        (r" \* ", " + "),
        (r" / ", " * "),
        (r" % ", " / "),
        (r" \+= ", " = "),
        (r" && ", " || "),
        (r" == ", " != "),
        (r"\bmin\(", "max("),
    ],
}
# An OpenCL driver may finish compiling in the first launch.
LAUNCH_SECONDS = {"cuda": 1, "opencl": 10, "host": 1}


@dataclass
class Mutant:
    job: str
    file: str
    line: int
    kind: str
    before: str
    after: str
    verdict: str = "unknown"
    status: str = ""
    message: str = ""
    error: float | None = None  # Of a survivor: its largest change, over the largest true value.


class NoVerdictError(Exception):
    pass


def read_job(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "jobs" / name / "job.toml").read_text())


def source_of(name: str, backend: str) -> str | None:
    file = read_job(name)["kernel"]["file"]
    files = file if isinstance(file, dict) else {"cuda" if file.endswith(".cu") else "host": file}
    return files.get(backend)


def code_lines(text: str, backend: str) -> Iterator[tuple[int, str]]:
    """The lines that can be swapped for another, without those for other backends."""
    in_backend_branch, is_live, is_continued = False, True, False
    for number, line in enumerate(text.splitlines(), start=1):
        if line.startswith("#ifdef TUTTI_CUDA"):
            in_backend_branch, is_live = True, backend == "cuda"
        elif in_backend_branch and line.startswith("#else"):
            is_live = not is_live
        elif in_backend_branch and line.startswith("#endif"):
            in_backend_branch, is_live = False, True
        is_whole = not is_continued and not line.endswith("\\")
        is_continued = line.endswith("\\")
        if is_live and is_whole and not re.match(r"\s*(//|!|#(?!define))", line):
            yield number, line


def all_mutants(name: str, backend: str) -> Iterator[Mutant]:
    file = source_of(name, backend)
    if file is None:
        return
    for number, line in code_lines((ROOT / "jobs" / name / file).read_text(), backend):
        for kind, rules in RULES.items():
            for pattern, replacement in rules:
                for found in re.finditer(pattern, line.split("//")[0]):
                    after = line[: found.start()] + found.expand(replacement) + line[found.end() :]
                    yield Mutant(name, file, number, kind, line, after)


def choose_mutants(names: list[str], backend: str, count: int, seed: int) -> list[Mutant]:
    """The kinds take turns, so that the few barriers are not crowded out."""
    pool = [mutant for name in names for mutant in all_mutants(name, backend)]
    random.Random(seed).shuffle(pool)
    seen: collections.Counter[str] = collections.Counter()
    turns = []
    for mutant in pool:
        seen[mutant.kind] += 1
        turns.append((seen[mutant.kind], mutant))
    return [mutant for _, mutant in sorted(turns, key=lambda turn: turn[0])[:count]]


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value)


class JobTrial:
    """The mutants of one job, in a copy of its folder. Number 0 is the unmutated kernel."""

    def __init__(
        self, mutants: list[Mutant], scratch: Path, options: argparse.Namespace, deadline: float
    ) -> None:
        self.mutants = dict(enumerate(mutants, start=1))
        self.name, self.file = mutants[0].job, mutants[0].file
        self.options, self.deadline = options, deadline
        self.folder = Path(shutil.copytree(ROOT / "jobs" / self.name, scratch / self.name))
        self.env = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}
        self.job = self.small_job()
        self.outputs = [a["name"] for a in self.job["arguments"] if "write" in a.get("access", "")]
        self.has_free_order = "verifier" in self.job["verify"]

    def small_job(self) -> dict[str, Any]:
        job = read_job(self.name)
        settings = SETTINGS[self.name]
        job["constants"] = {key: settings.get(key, value) for key, value in job["constants"].items()}
        baseline = job.pop("space", {}).get("baseline", {})
        job["parameters"] = {key: [settings.get(key, value)] for key, value in baseline.items()}
        kernel = job["kernel"]
        kernel.pop("restructure", None)
        kernel["file"] = {self.options.backend: self.file} if isinstance(kernel["file"], dict) else self.file
        flags = kernel.get("options", [])
        flags = flags.get(self.options.backend, []) if isinstance(flags, dict) else flags
        kernel["options"] = [*flags, "-DMUTANT={mutant}"]
        job.pop("metrics", None)
        job.setdefault("verify", {})
        if self.options.backend == "opencl":
            job["verify"]["on_device"] = True  # As on a GPU, so that shared memory is poisoned.
        job["search"] = {"strategy": "brute_force"}
        job["measure"] = {"samples": 1, "finalists": 0, "compile_timeout": 60}
        job["measure"]["run_timeout"] = LAUNCH_SECONDS[self.options.backend]
        return job

    def plant_mutants(self) -> None:
        lines = (self.folder / self.file).read_text().splitlines()
        for number, mutant in self.mutants.items():
            rest = lines[mutant.line - 1]
            lines[mutant.line - 1] = f"#if MUTANT == {number}\n{mutant.after}\n#else\n{rest}\n#endif"
        (self.folder / self.file).write_text("\n".join(lines) + "\n")

    def write_job(self, job: dict[str, Any], numbers: list[int], name: str) -> str:
        job = job | {"parameters": job["parameters"] | {"mutant": numbers}}
        (self.folder / name).write_text("".join(f"{key} = {toml_value(job[key])}\n" for key in job))
        return name

    def tutti(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise NoVerdictError("out of time")
        command = [self.options.tutti, *arguments]
        try:
            return subprocess.run(
                command, cwd=self.folder, env=self.env, capture_output=True, errors="replace", timeout=seconds
            )
        except subprocess.TimeoutExpired:
            raise NoVerdictError("out of time") from None

    def outputs_of(self, number: int) -> tuple[str, dict[str, np.ndarray]]:
        """What `tutti run` objects to, if anything, and the outputs."""
        job = self.write_job(self.job, [number], "one.toml")
        ran = self.tutti("run", job, "--save", f"saved{number}")
        saved = {path.stem: np.load(path) for path in (self.folder / f"saved{number}").glob("*.npy")}
        return (ran.stdout + ran.stderr).strip() if ran.returncode else "", saved

    def compare_with_saved(self, job: dict[str, Any], everywhere: bool) -> None:
        job["verify"].pop("reference", None)
        for argument in job["arguments"]:
            if argument["name"] in self.outputs and (everywhere or "expect" not in argument):
                argument.pop("expect", None)
                argument["expect_file"] = f"saved0/{argument['name']}.npy"
                argument |= {"rtol": 0, "atol": 0} if everywhere else {}

    def tune(self, job: dict[str, Any], numbers: list[int], label: str) -> dict[int, dict[str, str]]:
        name = self.write_job(job, [0, *numbers], f"{label}.toml")
        # A mutant may damage the device's process so that the run ends. The next one resumes it.
        for _ in range(3):
            if (tuned := self.tutti("tune", name, "-o", f"{label}.h5", "--quiet")).returncode == 0:
                break
        rows: dict[int, dict[str, str]] = {}
        for row in csv.DictReader(io.StringIO(self.tutti("export", f"{label}.h5", "--format", "csv").stdout)):
            if int(row["mutant"]) not in rows or row["status"] != "ok":
                rows[int(row["mutant"])] = row
        control = rows.pop(0, {})
        if control.get("status") != "ok":
            raise NoVerdictError(f"the unmutated kernel fails: {control.get('message') or tuned.stderr}")
        return rows

    def judge(self) -> None:
        objection, truth = self.outputs_of(0)
        if objection:
            raise NoVerdictError(f"the unmutated kernel fails: {objection}")
        # A baseline, or a reference in the kernel's own file, would be mutated too.
        if not self.has_free_order and "file" not in self.job["verify"].get("reference", {}):
            self.compare_with_saved(self.job, everywhere=False)
        self.plant_mutants()
        passed = []
        for number, row in self.tune(self.job, list(self.mutants), "plain").items():
            mutant = self.mutants[number]
            mutant.status, mutant.message = row["status"], row["message"][:300]
            if row["status"] == "ok":
                passed.append(number)
            elif row["status"] != "compile_timeout":
                mutant.verdict = "not_compiling" if row["status"] == "compile_error" else "caught"
        for number in self.drop_equivalents(sorted(passed)):
            self.examine(self.mutants[number], *self.outputs_of(number), truth)

    def drop_equivalents(self, passed: list[int]) -> list[int]:
        if not passed or self.has_free_order:
            return passed
        exact = copy.deepcopy(self.job)
        self.compare_with_saved(exact, everywhere=True)
        rows = self.tune(exact, passed, "exact")
        for number, row in rows.items():
            self.mutants[number].verdict = "equivalent" if row["status"] == "ok" else "survivor"
            self.mutants[number].message = row["message"][:300]
        return [number for number, row in rows.items() if row["status"] != "ok"]

    def examine(
        self, mutant: Mutant, objection: str, outputs: dict[str, np.ndarray], truth: dict[str, np.ndarray]
    ) -> None:
        if objection:
            mutant.verdict, mutant.message = (
                "survivor",
                f"passed, but failed when run again: {objection[:300]}",
            )
            return
        mutant.error = 0.0
        for name, right in truth.items():
            pair = [np.sort(a, axis=None) if self.has_free_order else a for a in (outputs[name], right)]
            change = np.abs(pair[0].astype(float) - pair[1]).max() / (np.abs(right).max() or 1)
            mutant.error = max(mutant.error, float(change))
        if self.has_free_order:
            mutant.verdict = "survivor" if mutant.error else "equivalent"


def judge_job(mutants: list[Mutant], scratch: Path, options: argparse.Namespace, deadline: float) -> None:
    start = time.monotonic()
    # On a busy machine even the unmutated kernel may run out of time once.
    for attempt in ("first", "second"):
        try:
            JobTrial(mutants, scratch / attempt, options, deadline).judge()
            break
        except (NoVerdictError, OSError, ValueError, KeyError) as error:
            print(f"{mutants[0].job}, {attempt} try: {error!r}", file=sys.stderr)
    print(f"{mutants[0].job}: {tally(mutants)} in {time.monotonic() - start:.0f} s", flush=True)


def tally(mutants: list[Mutant]) -> str:
    counts = collections.Counter(mutant.verdict for mutant in mutants)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in sorted(counts))


def report(mutants: list[Mutant]) -> None:
    for mutant in mutants:
        if mutant.verdict == "survivor":
            error = "unknown" if mutant.error is None else f"{mutant.error:.2g}"
            print(f"\njobs/{mutant.job}/{mutant.file}:{mutant.line}: error {error}; {mutant.message}")
            print(f"- {mutant.before.strip()}\n+ {mutant.after.strip()}")
    print()
    for kind in RULES:
        print(f"{kind}: {tally([mutant for mutant in mutants if mutant.kind == kind])}")
    statuses = collections.Counter(mutant.status for mutant in mutants if mutant.verdict == "caught")
    print("caught as " + ", ".join(f"{status}: {count}" for status, count in statuses.most_common()))
    print(f"{len(mutants)} mutants: {tally(mutants)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tutti", default=os.environ.get("TUTTI", str(ROOT / "build" / "tutti")))
    parser.add_argument("--backend", choices=list(LAUNCH_SECONDS), default="cuda")
    parser.add_argument("--jobs", nargs="+", choices=list(SETTINGS), default=list(SETTINGS), metavar="JOB")
    parser.add_argument("--mutants", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--parallel", type=int, default=min(12, os.cpu_count() or 1), help="jobs at once")
    parser.add_argument("--time-limit", type=float, default=540, help="seconds; the rest stay unknown")
    parser.add_argument("--json", type=Path, help="write every mutant and its verdict here")
    options = parser.parse_args()
    options.tutti = os.path.abspath(shutil.which(options.tutti) or options.tutti)

    mutants = choose_mutants(options.jobs, options.backend, options.mutants, options.seed)
    mutants.sort(key=lambda mutant: (mutant.job, mutant.line))
    groups = [[mutant for mutant in mutants if mutant.job == name] for name in options.jobs]
    deadline = time.monotonic() + options.time_limit
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            ThreadPoolExecutor(options.parallel) as pool,
        ):
            largest_first = sorted(filter(None, groups), key=len, reverse=True)
            list(pool.map(lambda group: judge_job(group, Path(scratch), options, deadline), largest_first))
    finally:
        if options.json:
            options.json.write_text(json.dumps([asdict(mutant) for mutant in mutants], indent=1) + "\n")
        report(mutants)
    return int(not mutants or any(mutant.verdict == "unknown" for mutant in mutants))


if __name__ == "__main__":
    sys.exit(main())
