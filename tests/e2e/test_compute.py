"""Jobs of formulas: random ones against NumPy, the reference's errors, and what the kernels look like."""

import csv
import io
import json
import os
import re

import numpy as np
import pytest
from harness import ROOT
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
    tutti.run("check", "job.toml", "--backend", "cuda")


@pytest.mark.parametrize("backend", ["hip"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_agree_with_numpy_in_wavefronts_of_64(tutti, tmp_path_factory, seed, backend):
    tutti.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "wavefronts-cache")
    run_drawing(tutti, seed, backend)


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_agree_with_numpy_on_a_gpu(tutti, seed):
    run_drawing(tutti, seed, "cuda")


def test_functions_types_and_awkward_names(tutti):
    x = np.random.default_rng(1).random(100, dtype=np.float32) + 0.5
    np.save(tutti.folder / "x.npy", x)
    formulas = {
        "kernel[int]": "kernel[int] + gain * exp(x[int]) / sqrt(x[int] + 1) + x[int] ** -1.5 - log(x[int], 3)"
        " + (-x[int] % 0.25) + round(9 * x[int]) + [0.5, 2, 4][int % 3] + floor(-x[int]) + (int and 2)",
        "float4[i]": "x[i] * (i * 2654435761 * 2**20 % 1000003 >> 4 ^ 5)"
        " if any(x[j] > 1.4 for j in range(i, -1, -7))"
        " else argmin(x[j] for j in range(len(x)) if x[j] > 2)",
        "total": "sum(x[j] for j in range(count)) / 3",
    }
    arguments = [
        array("kernel", 100, fill="i"),
        array("float4", 100, "bfloat16"),
        array("total", 1, "float16"),
        array("x", 100, file="x.npy"),
        {"name": "gain", "type": "float64", "value": 0.3},
        {"name": "count", "type": "int32", "value": 77},
    ]
    tutti.write("job.toml", job_text(formulas, arguments))
    tutti.run("check", "job.toml", "--backend", "cuda")
    tutti.run("run", "job.toml", "--backend", "opencl", "--save", "out")
    got = {name: np.load(tutti.folder / "out" / f"{name}.npy") for name in ("kernel", "float4", "total")}
    i = np.arange(100)
    smooth = i + 0.3 * np.exp(x) / np.sqrt(x + 1) + x**-1.5 - np.log(x) / np.log(3) + -x % 0.25
    steps = np.rint(9 * x) + np.array([0.5, 2, 4])[i % 3] + np.floor(-x) + 2 * (i > 0)
    np.testing.assert_allclose(got["kernel"], smooth + steps, rtol=1e-5)
    hashed = x * (i * 2654435761 * 2**20 % 1000003 >> 4 ^ 5)
    np.testing.assert_allclose(
        got["float4"], np.where([any(x[k::-7] > 1.4) for k in i], hashed, -1), rtol=2**-8
    )
    np.testing.assert_allclose(got["total"], x[:77].sum() / 3, rtol=2**-10)


@pytest.mark.parametrize(
    ("formulas", "message"),
    [
        (
            {"y[i]": "x[i + 1]"},
            """:4: in "y[i]" with i=99: x[i + 1] is out of range: the index is 100, and 'x' has""",
        ),
        ({"y[i]": "x[i - 1 if i == 0 else i]"}, "is out of range: the index is -1"),
        ({"y[i]": "sum(x[k * i] for k in range(3))"}, "with i=99, k=2: x[k * i] is out of range"),
        ({"y[i]": "x[100 * (i == 37)]"}, "with i=37: "),
        ({"y[i]": "d[i]", "d[i]": "x[i + 1] - x[i]"}, "the index is 99, and 'd' has the shape 99"),
        ({"y[i]": "d[i]", "d[i]": "sum(x[i + k] for k in range(-1, 2))"}, ':5: in "d[i]" with i=0, k=-1'),
        ({"y[i]": "7 // (i - 5)"}, "with i=5: 7 // (i - 5) divides by zero"),
        ({"y[i]": "a[i]", "a[i]": "b[i]", "b[i]": "a[i]"}, ':6: in "b[i]": a cycle: a needs b needs a'),
        ({"y[i]": "y[i]"}, "only a read_write argument has old values"),
        ({"y[i]": "x[i, i]"}, "'x' has 1 axis, but x[i, i] gives 2 indices"),
        ({"y[i, j]": "x[i]"}, "the argument 'y' has the shape [n], so it takes 1 index"),
        ({"y[i]": "x[i / 2]"}, "an index must be an integer, and i / 2 is not"),
        ({"y[i]": "xx[i]"}, "unknown name 'xx'; did you mean 'x'?"),
        ({"y[n]": "x[n]"}, "the index 'n' has the name of"),
        ({"y[i]": "x[i]", "t[i]": "x[i]"}, "'t' is no argument, and no formula uses it"),
        ({"y[i]": "t[int(x[i])]", "t[k]": "k"}, "nothing tells how far 'k' runs"),
        ({"y[i + 1]": "x[i]"}, "the key's indices must be plain names"),
        ({"y[i]": "sum(x)"}, "write it as sum(x[k] for k in range(n))"),
        (
            {"y[i]": "sum(1 for a in range(n**3) for b in range(n**2))"},
            "more than the limit of 1800000000 items",
        ),
        ({"y[i]": "sum(x[:i])"}, "there are no slices"),
        ({"y[i]": "x[i] - mean(x)"}, "there is no mean()"),
        ({"y[i]": "where(x[i] > 0, 1, 0)"}, "write a if test else b"),
        ({"y[i]": "~(x[i] > 0)"}, "write 'not'"),
        ({"y[i]": "log1p(x[i])"}, "write log(1 + x[i])"),
        ({"y[i]": "x[i] ^ 2"}, "a power is **"),
        ({"y[i]": "x[i] / x.size"}, "len(x) and len(x[r]) give"),
        ({"z[i]": "x[i]"}, "no formula gives an output"),
    ],
)
def test_mistakes_name_the_formula_and_the_place(tutti, formulas, message):
    tutti.write("job.toml", job_text(formulas, [array("y", "n"), array("x", "n", fill="random")], {"n": 100}))
    assert message in tutti.run("check", "job.toml", code=2).stderr


def test_a_quotient_of_large_integers_keeps_its_digits(tutti):
    arguments = [array("y", 4, "int32"), array("k", 4, "int32", fill="2000000001 + 2 * i")]
    tutti.write("job.toml", job_text({"y[i]": "ceil(k[i] / 2)"}, arguments))
    tutti.run("run", "job.toml", "--backend", "opencl", "--save", "out")
    assert np.load(tutti.folder / "out/y.npy").tolist() == list(range(1000000001, 1000000005))


def test_a_softmax_is_one_kernel_that_reads_its_input_once(tutti):
    source = tutti.run("source", ROOT / "jobs/formula_softmax/job.toml").stdout
    assert source.count("// Launch:") == source.count("KERNEL void") == 1
    assert re.findall(r".*\bx\[.*;", source) == ["        load_float32x4(&x_in[kc], &x[r * 4096 + c]);"]


def test_only_the_same_formulas_resume(tutti):
    arguments = [array("y", "n"), array("x", "n", fill="random")]
    tune = ["tune", "job.toml", "-o", "r.h5", "--backend", "opencl", "--max-evaluations", 1]
    tutti.write(
        "job.toml", job_text({"y[i]": "2 * x[i]"}, arguments, {"n": 100}, "[verify]\nextra_sizes = { n = 7 }")
    )
    assert "the formulas' values on the host" in tutti.run(*tune).stdout
    tutti.write("job.toml", (tutti.folder / "job.toml").read_text().replace("2 * x", "3 * x"))
    assert "the formula of y" in tutti.run(*tune, code=2).stderr
