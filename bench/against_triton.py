"""The jobs in jobs/triton against Triton's own autotuner, both with cold caches. Needs PyTorch and a GPU.

rate       configurations per second, over the whole space
converge   how much sooner --converge ends than the autotuner's exhaustive search, and how good its winner is
agreement  the winner's reported time against its time when Triton launches it
"""

import argparse
import functools
import itertools
import os
import random
import runpy
import statistics
import tempfile
import time
import tomllib
from typing import Any

import torch
import triton
import triton.testing
from triton.tools.tensor_descriptor import TensorDescriptor
from tuning_runs import ROOT, Run, tune

FIGURES = ("rate", "converge", "agreement")
LAUNCH_KEYS = ("num_warps", "num_stages", "maxnreg")


def set_blocks(arguments: dict[str, Any]) -> None:
    for name in ("keys", "values"):
        arguments[name].block_shape = [arguments["KEYS"], arguments["DEPTH"]]


class Subject:
    """One job, and the same launch in Triton."""

    def __init__(self, name: str, sample: int) -> None:
        self.name, self.sample = name, sample
        self.path = ROOT / "jobs/triton" / f"{name}.toml"
        self.job = tomllib.loads(self.path.read_text())
        self.constants = self.job["constants"]
        self.kernel = runpy.run_path(str(self.path.with_suffix(".py")))[name]
        self.arguments = [self.value_of(table) for table in self.job["arguments"]]
        if name == "softmax":
            self.kernel = triton.heuristics({"FITS": lambda it: it["CHUNK"] >= it["columns"]})(self.kernel)
        if name == "attention":
            self.arguments[2:4] = [TensorDescriptor.from_tensor(it, [16, 16]) for it in self.arguments[2:4]]
            self.arguments.append(self.constants["DEPTH"])

    def value_of(self, table: dict[str, Any]) -> Any:
        """With the job's fill, since a card's speed at its power limit depends on the data."""
        if "size" not in table:
            return self.constants[table["value"]]
        shape = torch.Size(eval(axis, {}, self.constants) for axis in table["size"])
        if table.get("fill", "random") == "random":
            values = torch.rand(shape, device="cuda") * table.get("random_scale", 1)
        else:
            values = eval(table["fill"], {"i": torch.arange(shape.numel(), device="cuda")})
        return values.reshape(shape).to(getattr(torch, table["type"]))

    def grid(self, meta: dict[str, Any]) -> tuple[int, ...]:
        if self.name == "matmul":
            return (triton.cdiv(meta["m"], meta["TILE_M"]) * triton.cdiv(meta["n"], meta["TILE_N"]),)
        if self.name == "softmax":
            return (triton.cdiv(meta["rows"], meta["ROWS"]),)
        return meta["length"] // meta["QUERIES"], self.constants["heads"]

    def config(self, values: dict[str, Any]) -> triton.Config:
        return triton.Config(
            {name: it for name, it in values.items() if name not in LAUNCH_KEYS},
            **{name: values[name] for name in LAUNCH_KEYS if values.get(name)},
            pre_hook=set_blocks if self.name == "attention" else None,
        )

    @functools.cached_property
    def configs(self) -> list[triton.Config]:
        lists, restrictions = self.job["parameters"], self.job["space"].get("restrictions", [])
        rows = [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]
        return [
            self.config(row) for row in rows if all(eval(it, self.constants | row) for it in restrictions)
        ]

    def launch(self, configs: list[triton.Config]) -> triton.Config:
        tuner = triton.autotune(configs, key=[])(self.kernel)
        tuner[self.grid](*self.arguments)
        return tuner.best_config

    @functools.cached_property
    def autotuned(self) -> tuple[float, triton.Config]:
        """The seconds for the whole space, scaled up from the sample if there is one, and the winner."""
        tried = random.Random(1).sample(
            self.configs, min(self.sample or len(self.configs), len(self.configs))
        )
        start = time.perf_counter()
        winner = self.launch(tried)
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        print(f"{self.name}: Triton's autotuner took {seconds:.1f} s for {len(tried)} of {len(self.configs)}")
        return seconds * len(self.configs) / len(tried), winner

    @functools.cached_property
    def exhaustive(self) -> Run:
        return tune(self.path)

    @functools.cached_property
    def converged(self) -> Run:
        return tune(self.path, "--converge")

    def times_ms(self, *configs: triton.Config) -> list[float]:
        """In turns, from graphs of Triton's launches."""
        times: list[list[float]] = [[] for _ in configs]
        for _ in range(5):
            for own, config in zip(times, configs, strict=True):
                launch = functools.partial(self.launch, [config])
                own.append(triton.testing.do_bench_cudagraph(launch, rep=1, return_mode="median"))
        return [statistics.median(own) for own in times]

    def rate(self) -> str:
        run, seconds = self.exhaustive, self.autotuned[0]
        failed = [row["status"] for row in run.rows if row["status"] != "ok"]
        return (
            f"{len(run.rows)} configurations in {run.seconds:.1f} s, {seconds / run.seconds:.1f} times "
            f"Triton's rate; failed: { ({it: failed.count(it) for it in failed}) }"
        )

    def converge(self) -> str:
        run, (seconds, rival) = self.converged, self.autotuned
        whose = "Triton's"
        if 0 < self.sample < len(self.configs):
            whose, rival = "tutti's", self.config(self.exhaustive.best["parameters"])
        own_ms, rival_ms = self.times_ms(self.config(run.best["parameters"]), rival)
        return (
            f"{len(run.rows)} configurations in {run.seconds:.1f} s, {seconds / run.seconds:.1f} times "
            f"sooner; the winner takes {own_ms / rival_ms:.3f} of the time of {whose} exhaustive one"
        )

    def agreement(self) -> str:
        best = (vars(self).get("exhaustive") or self.converged).best
        (launched_ms,) = self.times_ms(self.config(best["parameters"]))
        return (
            f"reported {best['time_ms']:.4f} ms, {launched_ms:.4f} ms from Triton, a ratio of "
            f"{best['time_ms'] / launched_ms:.3f}, for {best['parameters']}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--figures", nargs="+", choices=FIGURES, default=FIGURES)
    kernels = ("matmul", "softmax", "attention")
    parser.add_argument("--kernels", nargs="+", choices=kernels, default=kernels)
    parser.add_argument(
        "--sample", type=int, default=0, help="give Triton's autotuner only so many at random"
    )
    given = parser.parse_args()
    print(
        f"{torch.cuda.get_device_name()}, {len(os.sched_getaffinity(0))} cores, Triton {triton.__version__}"
    )
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        # What Triton does once in a process is left out of its time, so that a sample scales.
        triton.runtime.cache.triton_key()
        triton.testing.do_bench(lambda: None)
        for name in given.kernels:
            subject = Subject(name, given.sample)
            for figure in given.figures:
                print(f"{name} {figure}: {getattr(subject, figure)()}", flush=True)


if __name__ == "__main__":
    main()
