"""A job that disagrees with its source is refused before any tuning, and a harmless difference is not."""

import json
import re
import shutil
import subprocess

import pytest
from harness import BINARY, ROOT
from kernels import argument

LAUNCH = "problem_size = 8\nblock = 8\n"
Y = argument("y", size=8, access="write", expect="i")
FILL_Y = {"cl": "y[get_global_id(0)] = get_global_id(0);", "cu": "y[threadIdx.x] = threadIdx.x;"}
SHARING_KERNEL = """__global__ void k(float* y) {
    __shared__ float s[100 * tile];
    s[threadIdx.x] = y[1]; __syncthreads(); y[threadIdx.x] = s[(int)y[0]];
}"""


@pytest.fixture(scope="module")
def has_nvrtc():
    return "left out" not in subprocess.run([BINARY, "--version"], capture_output=True, text=True).stdout


@pytest.fixture
def cuda(has_nvrtc):
    if not has_nvrtc:
        pytest.skip("needs a build with CUDA")


@pytest.fixture(params=["cl", "cu"])
def extension(request):
    if request.param == "cu":
        request.getfixturevalue("cuda")
    return request.param


def copy_case(tutti, name):
    shutil.copytree(ROOT / "tests/cases" / name, tutti.folder, dirs_exist_ok=True)


def write(tutti, file, source, rest=Y, parameters="tile = [1, 2]", function="k", launch=LAUNCH):
    tutti.write(file, source)
    launch = launch if file.endswith((".cu", ".cl")) else ""
    kernel = f'[kernel]\nfile = "{file}"\nfunction = "{function}"\n{launch}'
    tutti.write("job.toml", f"{kernel}[parameters]\n{parameters}\n{rest}")


def write_kernel(tutti, extension, signature, rest, head="", **keys):
    start = "#define G __global\n__kernel" if extension == "cl" else "#define G\n__global__"
    source = f"{head}\n{start} void k(G float* y, {signature}) {{ (void)tile; {FILL_Y[extension]} }}\n"
    write(tutti, f"k.{extension}", source, Y + rest, **keys)


def named(errors):
    return re.findall(r"job\.toml:\d+: '(\w+)' is", errors)


@pytest.mark.parametrize(
    ("command", "backend"),
    [
        *((command, "opencl") for command in ("check", "tune", "run")),
        ("check", "cuda"),
        *(pytest.param(command, "cuda", marks=pytest.mark.gpu) for command in ("tune", "run")),
    ],
)
def test_wrong_types(tutti, request, command, backend):
    if backend == "cuda":
        request.getfixturevalue("cuda")
    copy_case(tutti, "wrong-types")
    errors = tutti.run(command, "job.toml", "--backend", backend, code=2).stderr
    assert named(errors) == ["x", "gain"] and "a pointer to float32" in errors
    assert list(tutti.folder.glob("*.h5*")) == []
    if command != "run":
        job = tutti.folder / "job.toml"
        job.write_text(re.sub(r'.*name = "gain".*\n', "", job.read_text()))
        assert "takes 3 arguments" in tutti.run(command, "job.toml", "--backend", backend, code=2).stderr


def test_types_are_seen_through_typedefs_and_macros(tutti, extension):
    head = "typedef float real;\ntypedef real number;\ntypedef float4 wide;\n#define COUNT long"
    rest = argument("a", "int32", size=8) + argument("b", "float64", size=8) + argument("c", size=8)
    rest += argument("n", "int32", value=1) + argument("p", size=8) + argument("s", value=1)
    signature = "G const number* a, G wide* b, G real* c, COUNT n, real p, G real* s"
    write_kernel(tutti, extension, signature, rest, head)
    assert named(tutti.run("check", "job.toml", code=2).stderr) == ["a", "b", "n", "p", "s"]


@pytest.mark.gpu
def test_a_gpu_driver_sees_through_typedefs(tutti, extension):
    rest = argument("a", "int32", size=8) + argument("b", size=8) + argument("n", "int32", value=1)
    write_kernel(
        tutti, extension, "G real* a, G wide* b, real n", rest, "typedef float real;\ntypedef float4 wide;"
    )
    assert named(tutti.run("tune", "job.toml", code=2).stderr) == ["a", "n"]


@pytest.mark.gpu
def test_check_prints_what_the_driver_reports(tutti):
    write(tutti, "k.cu", SHARING_KERNEL, argument("y", size=8, access="read_write"), "tile = [2]")
    tutti.run("tune", "job.toml", "-o", "r.h5")
    row = tutti.rows("r.h5")[0]
    said = tutti.run("check", "job.toml").stdout
    assert f"uses {row['registers']} registers and {row['shared_bytes']} bytes" in said


def test_harmless_differences_pass_in_silence(tutti, extension):
    pairs = [
        ("G const unsigned* a", argument("a", "int32", size=8)),
        ("G void* b", argument("b", size=8)),
        ("G unsigned char* c", argument("c", "float64", size=8)),
        ("G const float4* __restrict__ d", argument("d", size=8)),
        ("G float* e", argument("e", "float32x4", size=8)),
        ("G pair* f", argument("f", size=8)),
        ("G unsigned short* g", argument("g", "float16", size=8)),
        ("G int* h", argument("h", size=8, access="scratch")),
        ("const unsigned n", argument("n", "int32", value=1)),
        ("float2 v", argument("v", "float32x2", value=[1, 2])),
    ]
    head = "typedef struct { float a; int b; } pair;"
    write_kernel(tutti, extension, ", ".join(p[0] for p in pairs), "".join(p[1] for p in pairs), head)
    assert tutti.run("check", "job.toml").stderr == ""


def test_packed_elements_only_get_a_warning(tutti):
    write_kernel(tutti, "cl", "G const uint* x", argument("x", "uint8", size=8))
    assert named(tutti.run("run", "job.toml").stderr) == ["x"]


def test_a_local_pointer_needs_local_memory(tutti):
    write_kernel(tutti, "cl", "__local float* x", argument("x", size=8))
    assert "is a local pointer to float32" in tutti.run("tune", "job.toml", code=2).stderr


def test_templates_halves_and_launch_bounds(tutti, cuda):
    source = """#include <cuda_bf16.h>
namespace space { template <class T, int N> __global__ void __launch_bounds__(8 * N)
k(float* y, const T* x, __nv_bfloat16* h, const __grid_constant__ int n, float (*rows)[4]) {} }"""
    rest = Y + argument("x", size=8) + argument("h", "float16", size=8) + argument("n", "int32", value=1)
    write(tutti, "k.cu", source, rest + argument("rows", size=8), function="space::k<double, {tile}>")
    assert named(tutti.run("check", "job.toml", code=2).stderr) == ["x", "h"]


@pytest.mark.parametrize(("bits", "expect", "code"), [("32, 64", True, 0), ("64, 32", False, 2)])
def test_a_type_that_follows_a_parameter(tutti, bits, expect, code):
    """The wrong half is only refused where the baseline, which sets the standard, is in it."""
    source = """#if bits == 32
typedef float real;
#else
typedef double real;
#endif
__kernel void k(__global float* y, __global const real* x) {
    y[get_global_id(0)] = x[0] + get_global_id(0);
}"""
    rest = (Y if expect else argument("y", size=8, access="write")) + argument("x", size=8, fill=0)
    write(tutti, "k.cl", source, rest, f"bits = [{bits}]")
    errors = tutti.run("tune", "job.toml", code=code).stderr
    assert named(errors) == ["x"] and "with bits=64" in errors
    tutti.run("check", "job.toml", "--set", "bits=64", code=2)


def test_every_stage_and_the_reference_are_checked(tutti):
    source = "__kernel void k(__global float* y) { y[0] = tile; }\n__kernel void last(__global int* y) {}\n"
    source += "__kernel void exact(__global long* y) {}"
    rest = argument("y", size=8, access="write") + '[[stages]]\n[[stages]]\nfunction = "last"\n'
    write(tutti, "k.cl", source, rest + '[verify]\nreference = { function = "exact" }')
    errors = tutti.run("tune", "job.toml", code=2).stderr
    assert re.findall(r"argument 1 of (\w+)", errors) == ["last", "exact"]


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("k.c", "typedef double real; void k(real* y) { y[0] = tile; }"),
        ("k.cpp", "template <class T = float> void k(T* y, int n) { y[0] = tile; }"),
        ("k.f90", "subroutine k(y) bind(C)\nuse iso_c_binding\nreal(c_double) :: y(8)\ny = tile\nend\n"),
    ],
)
def test_host_code_is_refused_before_tuning(tutti, file, source):
    if file == "k.f90" and not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    write(tutti, file, source)
    errors = tutti.run("tune", "job.toml", code=2).stderr
    assert "job.toml:3: the function does not take the job's arguments" in errors
    assert list(tutti.folder.glob("*.h5*")) == []


def test_a_first_rank_without_a_compiler_refuses_nothing(tutti):
    write(tutti, "k.c", "typedef float real; void k(real* y) { for (int i = 0; i < 8; i += tile) y[i] = i; }")
    tune = ["tune", "job.toml", "-o", "r.h5"]
    with subprocess.Popen(
        ["mpirun", "--oversubscribe", "--bind-to", "none"]
        + ["-n", "1", "env", "CC=no-such-compiler", BINARY, *tune, ":", "-n", "1", BINARY, *tune],
        cwd=tutti.folder,
        env=tutti.env,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0 and "rank 0 cannot compile" in errors


def test_symbols_that_are_missing_or_too_small(tutti, cuda):
    source = "__constant__ float weights[4], fits[8];\n__global__ void k(float* y) { *y = *weights * tile; }"
    rest = "".join(argument(name, size=8, memory="constant") for name in ("weights", "fit", "fits"))
    write(tutti, "k.cu", source, Y + rest)
    errors = tutti.run("check", "job.toml", code=2).stderr.splitlines()
    assert len(errors) == 2 and "holds 16 bytes, but 'weights' has 32" in errors[0]
    assert "no symbol 'fit'; did you mean 'fits'?" in errors[1]


@pytest.mark.parametrize(("rows", "code"), [(100000, 0), (200000, 2)])
def test_a_grid_is_refused_if_none_can_fit(tutti, cuda, rows, code):
    launch = f'problem_size = [8, {rows}]\nblock = [8, "tile"]\n'
    write(tutti, "k.cu", "__global__ void k(float* y) {}", launch=launch)
    errors = tutti.run("check", "job.toml", code=code).stderr
    assert f"job.toml:4: the grid has {rows} blocks along y, and CUDA allows 65535" in errors


@pytest.mark.parametrize("command", ["check", "tune"])
@pytest.mark.parametrize("key", ["expect", "fill"])
def test_an_index_past_the_end(tutti, command, key):
    rest = argument("x", size=8, fill="i") + argument("y", size=8, access="read_write", **{key: "x[i + 1]"})
    write(tutti, "k.c", "void k(float* x, float* y) { y[0] = tile; }", rest)
    errors = tutti.run(command, "job.toml", code=2).stderr
    assert "job.toml:16:" in errors and "i=7" in errors


def test_check_says_when_verification_proves_nothing(tutti):
    write(
        tutti, "k.c", "void k(float* y) { (void)tile; }", argument("y", size=8, access="read_write", expect=0)
    )
    assert re.search(r"warning: job\.toml: .*\by\b", tutti.run("check", "job.toml").stderr)


@pytest.mark.parametrize("command", ["check", "tune", "run"])
def test_shadowed_parameter(tutti, command):
    copy_case(tutti, "shadowed-parameter")
    errors = tutti.run(command, "job.toml", code=2).stderr
    assert "k.cl:2: this #define overrides the parameter 'work'" in errors and "#ifndef work" in errors


@pytest.mark.parametrize(
    ("head", "code", "says"),
    [
        ("#ifndef tile\n#define tile 1\n#endif", 0, ""),
        ("#ifndef __STDC__\n#define tile 1\n#endif", 0, ""),
        ("#ifdef tile\n#undef tile\n#endif\n#define tile 1", 2, "k.c:4: this #define overrides"),
        ("#if tile > 1\n#undef tile\n#define tile 1\n#endif", 0, "k.c:3: this #define overrides"),
        ("int before = tile;\n#undef tile\n#define tile 1", 0, "from here on"),
    ],
)
def test_only_a_define_that_always_wins_is_refused(tutti, head, code, says):
    write(tutti, "k.c", head + "\nvoid k(float* y) { y[0] = tile; }\n#undef tile\n")
    errors = tutti.run("check", "job.toml", code=code).stderr
    assert says in errors and bool(says) == bool(errors)


def test_t1_files_get_the_macros_of_kernel_tuner(tutti):
    copy_case(tutti, "shadowed-parameter")
    assert "y[0] is 4" in tutti.run("run", "t1.json", "--set", "work=4", code=1).stdout
    tutti.write(
        "k.cl",
        "__kernel void k(__global int* y) { *y = work + grid_size_x + block_size_x; int block_size_y; }",
    )
    tutti.run("convert", "t1.json", "-o", "converted.toml")
    for job in ("t1.json", "converted.toml"):
        defines = re.findall(r"#define (.*)", tutti.run("source", job).stdout)
        assert defines == ["work 2", "grid_size_x 8", "block_size_x 8"]


def test_macros_that_the_source_never_reads_split_no_program(tutti):
    copy_case(tutti, "shadowed-parameter")
    job = json.loads((tutti.folder / "t1.json").read_text())
    job["KernelSpecification"]["GlobalSize"]["X"] = "64 * work"
    tutti.write("t1.json", json.dumps(job))
    tutti.write(
        "k.cl", "#ifndef kernel_tuner\ngrid_size_x\n#endif\n__kernel void k(__global int* y) { *y = 1; }"
    )
    tutti.run("tune", "t1.json", "-o", "r.h5")
    assert sum(float(row["compile_ms"] or 0) > 0 for row in tutti.rows("r.h5")) == 1


def test_misspelt_parameter(tutti):
    copy_case(tutti, "misspelt-parameter")
    for command in ("check", "tune"):
        warning = "job.toml:4: nothing uses the parameter 'tile_X'; did you mean 'tile_x'?"
        assert tutti.run(command, "job.toml").stderr.count(warning) == 1


def test_a_parameter_outside_the_source_is_used(tutti):
    source = "#define JOIN(a, b) a##b\nvoid k(float* y, int n) { y[0] = JOIN(past, ed); }"
    parameters = "count = [1, 2]\nlevel = [1, 2]\npasted = [1, 2]\nidle = [1, 2]"
    write(tutti, "k.c", source, Y + argument("n", "int32", value="count"), parameters)
    job = tutti.folder / "job.toml"
    job.write_text(job.read_text().replace("[parameters]", 'options = ["-O{level}"]\n[parameters]'))
    assert re.findall(r"nothing uses the parameter (.*)", tutti.run("check", "job.toml").stderr) == ["'idle'"]


def test_check_prints_what_ptxas_reports(tutti, cuda):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    write(tutti, "k.cu", SHARING_KERNEL)
    for architecture in ("sm_80", "sm_90"):
        command = ["nvcc", "-cubin", f"-arch={architecture}", "-Xptxas=-v", "-Dtile=2", "k.cu"]
        log = subprocess.run(command, cwd=tutti.folder, capture_output=True, text=True, check=True).stderr
        registers = re.findall(r"Used (\d+) registers", log)[0]
        said = tutti.run("check", "job.toml", "--set", "tile=2", "--arch", architecture).stdout
        assert f"uses {registers} registers and 800 bytes of static shared memory" in said
    assert "did you mean 'tile'" in tutti.run("check", "job.toml", "--set", "tiles=2", code=2).stderr
