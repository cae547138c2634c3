"""Structs, pointers and the less common number types, on every backend."""

import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
from harness import ROOT

GPU = pytest.param("cuda", marks=pytest.mark.gpu)
FILES = {"c": "k.c", "cpp": "k.cpp", "opencl": "k.cl", "cuda": "k.cu"}
LANGUAGES = ["c", "cpp", "opencl", GPU]


@pytest.fixture(autouse=True)
def share_the_compile_cache(tutti, tmp_path_factory):
    tutti.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "arguments-cache")


def write_job(tutti, language, head, signature, body, rest):
    """`body` runs for each i below 16, and G marks global memory."""
    start = {
        "opencl": f"__kernel void k({signature}) {{ int i = get_global_id(0);",
        "cuda": f"__global__ void k({signature}) {{ int i = threadIdx.x;",
    }.get(language, f"void k({signature}) {{ for (int i = 0; i < 16; i++)")
    space = "__global" if language == "opencl" else ""
    tutti.write(FILES[language], f"#define G {space}\n{head}\n{start} {{ {body} }} }}\n")
    launch = ", problem_size = 16, block = 16" if language in ("opencl", "cuda") else ""
    kernel = f'kernel = {{ file = "{FILES[language]}", function = "k"{launch} }}\n'
    return tutti.write("job.toml", kernel + "measure = { samples = 1, finalists = 0 }\n" + rest)


def tune(tutti, job="job.toml"):
    tutti.run("tune", job, "-o", "r.h5", "--overwrite", "--strategy", "brute_force")
    return sorted(tutti.rows("r.h5"), key=lambda row: row.get("mode", ""))


def statuses(rows):
    return [row["status"] for row in rows]


STRUCTS = """
typedef struct { signed char tag; double gain; int shift[3]; } Setup;
typedef struct { float x, y; } Point;
struct Body { char kind; Point at[2]; double mass; };
"""
STRUCT_JOB = """
parameters = { mode = [0, 1] }
types.Setup = { tag = "int8", gain = "float64", shift = { type = "int32", size = 3 } }
types.Point = { x = "float32", y = "float32" }
types.Body = { kind = "int8", at = { type = "Point", size = 2 }, mass = "float64" }
[[arguments]]
name = "setup"
type = "Setup"
value = { tag = 7, gain = 0.5, shift = [1, 2, 3] }
[[arguments]]
name = "old"
type = "Body"
size = 16
fill = { mass = "random", at = { x = "i", y = "2 * i" } }
[[arguments]]
name = "to"
type = "Body"
size = 16
access = "write"
expect = { kind = "setup.tag", mass = "old.mass[i] * setup.gain", at = [{ x = 3 }, { y = "2 * i + 1" }] }
"""
STRUCT_SIGNATURE = "Setup setup, G const struct Body* old, G struct Body* to"
STRUCT_BODY = """
to[i].kind = setup.tag;
to[i].mass = old[i].mass * setup.gain;
to[i].at[0].x = setup.shift[2];
to[i].at[1].y = old[i].at[1].y + (mode == 1 && i == 5 ? 2 : 1);
"""


@pytest.mark.parametrize("language", LANGUAGES)
def test_structs_by_value_and_nested_in_arrays(tutti, language):
    write_job(tutti, language, STRUCTS, STRUCT_SIGNATURE, STRUCT_BODY, STRUCT_JOB)
    rows = tune(tutti)
    assert statuses(rows) == ["ok", "wrong_result"]
    assert rows[1]["message"].startswith("to[5].at[1].y is 12, expected 11; 1 of 16")


@pytest.mark.parametrize("language", ["c", "cpp", "opencl", "cuda"])
@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("double gain", "float gain", "gain"),
        ("float x, y", "float y, x", "at[0].x"),
        ("double mass", "long mass", "mass"),
    ],
)
def test_a_struct_that_the_compiler_lays_out_otherwise_is_refused(tutti, language, right, wrong, named):
    write_job(tutti, language, STRUCTS.replace(right, wrong), STRUCT_SIGNATURE, STRUCT_BODY, STRUCT_JOB)
    result = tutti.run("check", "job.toml", code=None)
    if "was not compiled" in result.stderr:
        pytest.skip("needs this language's compiler")
    assert result.returncode != 0
    assert f"whose {named} is" in result.stderr or f"'{named}' " in result.stderr, result.stderr


@pytest.mark.parametrize("language", ["c", "opencl", GPU])
def test_pointers_in_structs_reach_other_arguments(tutti, language):
    head = "typedef struct { G const float* data; int step; G float* out; } View;"
    body = "v.out[i] = v.data[i * v.step] + rows[i].data[mode] + (rows[i].out == 0) + (none == 0);"
    rest = """
    parameters = { mode = [0, 1] }
    types.View = { data = "float32*", step = "int32", out = "float32*" }
    arguments = [
        { name = "v", type = "View", value = { data = "x + 1", step = 2, out = "y" } },
        { name = "rows", type = "View", size = 16, fill = { data = "x + 3 * i" } },
        { name = "none", type = "float32*", value = 0 },
        { name = "x", type = "float32", size = 64, fill = "random", passed = false },
        { name = "y", type = "float32", size = 16, access = "write", passed = false, expect = "SUM" },
    ]""".replace("SUM", "x[2 * i + 1] + x[3 * i] + 2")
    signature = "View v, G const View* rows, G float* none"
    if language == "opencl":  # It forbids a pointer in a struct that is passed by value.
        signature, body = signature.replace("View v", "G const View* v"), body.replace("v.", "v->")
        rest = rest.replace('"View", value =', '"View", size = 1, fill =')
    write_job(tutti, language, head, signature, body, rest)
    assert statuses(tune(tutti)) == ["ok", "wrong_result"]


def test_pointers_that_a_kernel_writes_are_compared_by_their_target(tutti):
    rest = """
    parameters = { mode = [0, 1] }
    arguments = [
        { name = "p", type = "int32*", size = 16, access = "write", expect = "x + 15 - i" },
        { name = "x", type = "int32", size = 16, fill = "i" },
    ]"""
    write_job(tutti, "cpp", "", "int** p, int* x", "p[i] = x + (mode ? i : 15 - i);", rest)
    assert statuses(tune(tutti)) == ["ok", "wrong_result"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_bool_complex_and_three_lanes_from_files(tutti, language):
    rng = np.random.default_rng(1)
    z = (rng.random(16) + 1j * rng.random(16)).astype(np.complex64)
    keep, v = rng.random(16) < 0.5, rng.random((16, 3), dtype=np.float32)
    wanted = (np.where(keep, z * (2 + 1j), 0) + v[:, 2]).astype(np.complex64)
    np.savez_compressed(tutti.folder / "data.npz", z=z, mask=keep, w=wanted)
    np.save(tutti.folder / "v.npy", v)
    head = {
        "c": "#include <stdbool.h>\ntypedef float _Complex Z;",
        "cpp": "#include <complex>\ntypedef std::complex<float> Z;",
        "opencl": "#define bool uchar\ntypedef float2 Z;",
        "cuda": "typedef float2 Z;",
    }[language]
    if language in ("c", "cpp"):
        head += "\ntypedef struct { float x, y, z; } float3;"
        body = "w[i] = (keep[i] ? z[i] * a : a - a) + v[i].z;"
    else:
        body = """w[i].x = keep[i] * (z[i].x * a.x - z[i].y * a.y) + v[i].z;
                  w[i].y = keep[i] * (z[i].x * a.y + z[i].y * a.x);"""
    rest = """arguments = [
        { name = "w", type = "complex64", size = 16, access = "write", expect_file = "data.npz" },
        { name = "z", type = "complex64", size = 16, file = "data.npz" },
        { name = "keep", type = "bool", size = 16, file = "data.npz", member = "mask" },
        { name = "v", type = "float32x3", size = 16, file = "v.npy" },
        { name = "a", type = "complex64", value = [2, 1] },
    ]"""
    write_job(
        tutti, language, head, "G Z* w, G const Z* z, G const bool* keep, G const float3* v, Z a", body, rest
    )
    tutti.run("run", "job.toml", "--save", "out")
    saved = np.load(tutti.folder / "out" / "w.npy")
    assert saved.dtype == np.complex64
    np.testing.assert_allclose(saved, wanted, atol=1e-5)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["e4m3", "e5m2"])
def test_fp8_rounds_as_cuda_does(tutti, kind):
    rest = f"""arguments = [
        {{ name = "y", type = "float8_{kind}", size = 4096, access = "write", expect = "x[i]", rtol = 0 }},
        {{ name = "x", type = "float32", size = 4096, fill = "(-1)**i * 1.005**(i - 1800)" }},
        {{ name = "back", type = "float32", size = 4096, access = "write", expect = "z[i]", rtol = 0 }},
        {{ name = "z", type = "float8_{kind}", size = 4096, fill = "x[i]" }},
    ]"""
    body = "for (int k = i; k < 4096; k += 16) { y[k] = F(x[k]); back[k] = float(z[k]); }"
    head = f"#include <cuda_fp8.h>\ntypedef __nv_fp8_{kind} F;"
    write_job(tutti, "cuda", head, "F* y, const float* x, float* back, const F* z", body, rest)
    tutti.run("run", "job.toml")


def test_fp8_comes_from_floats_or_bits_and_is_saved_as_floats(tutti):
    np.save(tutti.folder / "x.npy", np.array([1, -448, 1000, 2**-9] * 4, np.float32))
    np.save(tutti.folder / "y.npy", np.array([0x38, 0xFE, 0x7E, 0x01] * 4, np.uint8))
    rest = """arguments = [
        { name = "y", type = "float8_e4m3", size = 16, access = "write", expect_file = "y.npy", rtol = 0 },
        { name = "x", type = "float8_e4m3", size = 16, file = "x.npy" },
    ]"""
    write_job(tutti, "c", "", "unsigned char* y, const unsigned char* x", "y[i] = x[i];", rest)
    tutti.run("run", "job.toml", "--save", "out")
    assert list(np.load(tutti.folder / "out" / "y.npy")[:4]) == [1, -448, 448, 2**-9]


def test_records_load_by_name_and_saved_ones_load_again(tutti):
    point = np.dtype([("x", "f4"), ("y", "f4")])
    bodies = np.zeros(16, np.dtype([("mass", "f8"), ("kind", "i1"), ("at", point, 2)], align=True))
    bodies["mass"], bodies["at"]["y"][:, 1] = np.arange(16) + 0.5, 7
    np.save(tutti.folder / "b.npy", bodies)
    types = STRUCT_JOB[STRUCT_JOB.index("types.Point") : STRUCT_JOB.index("[[arguments]]")]
    argument = (
        'arguments = [{ name = "b", type = "Body", size = 16, access = "read_write", file = "b.npy"%s }]'
    )
    write_job(tutti, "c", STRUCTS, "struct Body* b", "b[i].mass *= b[i].at[1].y;", types + argument % "")
    tutti.run("run", "job.toml", "--save", "out")
    assert list(np.load(tutti.folder / "out" / "b.npy")["mass"]) == list(7 * bodies["mass"])
    write_job(
        tutti,
        "c",
        STRUCTS,
        "struct Body* b",
        "b[i].mass *= 8;",
        types + argument % ', expect_file = "out/b.npy"',
    )
    assert "b[0].mass is 4, expected 3.5" in tutti.run("run", "job.toml", code=1).stdout


@pytest.mark.parametrize(
    ("language", "against"),
    [
        ("cpp", "baseline"),
        ("c", "reference"),
        ("opencl", "reference"),
        pytest.param("cuda", "baseline", marks=pytest.mark.gpu),
    ],
)
def test_a_type_follows_a_parameter(tutti, language, against):
    tutti.write(
        "true.c",
        "void f(double* y, const double* x, double a) { for (int i = 0; i < 16; i++) y[i] = a * x[i]; }",
    )
    rest = """
    parameters = { bits = [64, 32], mode = [0, 1] }
    space.restrictions = "bits == 32 or mode == 0"
    metrics = { loss = "error" }
    arguments = [
        { name = "y", type = "float{bits}", size = 16, access = "write" },
        { name = "x", type = "float{bits}", size = 16, fill = "random" },
        { name = "a", type = "float{bits}", value = 0.3 },
    ]
    """ + ('verify.reference = { file = "true.c", function = "f" }' if against == "reference" else "")
    head = "#if bits == 64\ntypedef double real;\n#else\ntypedef float real;\n#endif"
    write_job(
        tutti, language, head, "G real* y, G const real* x, real a", "y[i] = a * x[i] + mode * 0.01f;", rest
    )
    rows = tune(tutti)
    assert statuses(rows) == ["ok", "ok", "wrong_result"]
    errors = {row["bits"]: float(row["error"]) for row in rows[:2]}
    assert errors["64"] == 0 and 0 < errors["32"] < 1e-6


@pytest.mark.parametrize("language", ["c", "cpp", "opencl", GPU])
def test_reinterpreting_an_array_must_be_asked_for(tutti, language):
    rest = """parameters = { mode = [0] }
    [[arguments]]
    name = "y"
    type = "float32"
    size = 16
    access = "read_write"
    fill = "i + 1"
    expect = "2 * y[i]"
    """
    write_job(tutti, language, "", "G int* y", "y[i] += (1 << 23) + mode;", rest)
    tutti.run("tune", "job.toml", "-o", "r.h5", code=2)
    write_job(tutti, language, "", "G int* y", "y[i] += (1 << 23) + mode;", rest + "reinterpret = true")
    assert statuses(tune(tutti)) == ["ok"]


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_a_host_function_takes_vectors_of_the_right_numbers_only(tutti, language):
    rest = 'arguments = [{ name = "y", type = "float32", size = 64, access = "read_write", expect = "1" }]'
    for number, code in [("float", 0), ("int", 1)]:
        write_job(
            tutti,
            language,
            f"typedef {number} pack __attribute__((vector_size(16)));",
            "pack* y",
            "y[i] += 1;",
            rest,
        )
        assert ("y is an array of float32" in tutti.run("run", "job.toml", code=code).stdout) == bool(code)


@pytest.mark.parametrize("language", ["c", GPU])
def test_an_empty_array_is_guarded(tutti, language):
    rest = """parameters = { mode = [0, 1] }
    arguments = [{ name = "y", type = "int32", size = 16, access = "write", expect = "i + len(none)" },
                 { name = "none", type = "int32", size = 0, access = "read_write" }]"""
    write_job(tutti, language, "", "int* y, int* none", "y[i] = i; if (mode) none[0] = 1;", rest)
    assert statuses(tune(tutti)) == ["ok", "out_of_bounds"]


@pytest.mark.parametrize(
    "case", ["empty-array", "three-lanes", "vector-pointer", "pitched-output", "odd-options"]
)
def test_every_configuration_of_a_case_is_right(tutti, case):
    shutil.copytree(ROOT / "tests" / "cases" / case, tutti.folder / "case")
    assert statuses(tune(tutti, "case/job.toml")) == ["ok", "ok"]
    if case == "odd-options":
        tutti.run("check", "case/t1.json")
    if case == "three-lanes":
        tutti.run("init", "case/k.cl")
        tutti.run("run", "job.toml", "--set", "n=4096")


@pytest.mark.parametrize("name", ["huge.bin", "huge.npy"])
def test_a_large_file_of_the_wrong_size_is_refused_unread(tutti, name):
    with open(tutti.folder / name, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 30,)}
        )
        os.truncate(file.fileno(), file.tell() + (4 << 30))
    rest = f"""parameters = {{ mode = [1, 2] }}
    arguments = [{{ name = "y", type = "float32", size = "16 * mode", file = "{name}" }}]
    verify.reference = "none"
    """
    write_job(tutti, "c", "", "float* y", "y[i] += mode;", rest)
    result = subprocess.run(
        [tutti.binary, "check", "job.toml"],
        cwd=tutti.folder,
        env=tutti.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert result.returncode == 2
    assert (
        f"job.toml:4: {name} holds" in result.stderr and "but 'y' is float32 of shape (16,)" in result.stderr
    )
