"""Jobs of formulas: random ones against NumPy, the reference's errors, and what the kernels look like."""

import csv
import io
import json
import os
import re

import numpy as np
import pytest
from random_formulas import KINDS, Drawing, random_value

# Any range will do, such as TUTTI_SEEDS=100:400.
SEEDS = range(*map(int, os.environ.get("TUTTI_SEEDS", f"0:{len(KINDS)}").split(":")))


def inline_table(keys):
    return "{ " + ", ".join(f"{key} = {json.dumps(value)}" for key, value in keys.items()) + " }"


def job_text(formulas, arguments, constants=None, more=""):
    lines = [
        f"arguments = [{', '.join(map(inline_table, arguments))}]",
        f"constants = {inline_table(constants or {})}",
        "[compute]",
        *(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in formulas.items()),
    ]
    return "\n".join([*lines, more])


def array(name, size, type="float32", **keys):
    return {"name": name, "type": type, "size": size, **keys}


def write_drawing(tutti, drawing):
    arguments = [array(name, it.shape, it.dtype.name) for name, it in drawing.outputs.items()]
    for name, values in drawing.inputs.items():
        np.save(tutti.folder / f"{name}.npy", values)
        drawing.constants |= {f"n{length}": length for length in values.shape}
        arguments.append(array(name, values.shape, values.dtype.name, file=f"{name}.npy"))
    for argument in arguments:
        argument["size"] = [
            f"n{length}" if f"n{length}" in drawing.constants else length for length in argument["size"]
        ]
    text = job_text(drawing.formulas, arguments, drawing.constants)
    tutti.write("job.toml", text)
    return text


def choose_baseline(tutti, text, chooser):
    """Writes the job again, with a random configuration as its baseline."""
    sample = list(csv.DictReader(io.StringIO(tutti.run("space", "job.toml", "--sample", 30).stdout)))
    values = {name: random_value(chooser, name, sample) for name in sample[0]}
    for name in values:
        if name.endswith("chained") and values[name] and name.replace("chained", "lanes") in values:
            values[name.replace("chained", "lanes")] = values[name.replace("chained", "threads")]
    while True:
        tutti.write("job.toml", f"{text}\n[space]\nbaseline = {inline_table(values)}\n")
        refusal = tutti.run("source", "job.toml", code=None).stderr
        if missing := re.search(r"is not among the values of '(\w+)'", refusal):
            values[missing[1]] = random_value(chooser, missing[1], sample)
        elif "outside the job's space" in refusal:
            return choose_baseline(tutti, text, chooser)
        else:
            return values


def run_drawing(tutti, seed, backend):
    drawing = Drawing(seed)
    getattr(drawing, "draw_" + KINDS[seed % len(KINDS)])()
    baseline = choose_baseline(tutti, write_drawing(tutti, drawing), drawing.random)
    print(drawing.formulas, drawing.constants, baseline)
    tutti.run("run", "job.toml", "--backend", backend, "--save", "out")
    for name, expected in drawing.outputs.items():
        np.testing.assert_array_equal(np.load(tutti.folder / "out" / f"{name}.npy"), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_agree_with_numpy(tutti, seed):
    run_drawing(tutti, seed, "opencl")


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_agree_with_numpy_on_a_gpu(tutti, seed):
    run_drawing(tutti, seed, "cuda")
