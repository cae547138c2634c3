"""What a job's sources may look like, and the `check` and `source` commands."""

import shutil
import subprocess

import pytest

ARGUMENTS = """
[[arguments]]
name = "y"
type = "float32"
size = 4
access = "write"
expect = "2 * n"

[[arguments]]
name = "n"
type = "int32"
value = "3"
"""
LAUNCH = 'problem_size = [4]\nblock = ["tile"]'
PORTABLE = """#include "tutti_prelude.h"
#include "sub/twice.h"
KERNEL void k(GLOBAL float* y, int n) {
#pragma unroll tile
    for (int i = 0; i < tile; ++i) y[GLOBAL_ID_X] = TWICE(n);
}
"""
C_KERNEL = "void k(float* y, int n) { for (int i = 0; i < 4; ++i) y[i] = 2 * n; }\n"
FORTRAN_KERNEL = """module kernels
  use iso_c_binding
contains
  subroutine k(y, n) bind(C)  ! it's called from C
    real(c_float) :: y(4)
    integer(c_int), value :: n
    include 'body.inc'
  end subroutine
end module
"""


def write_job(tutti, files, kernel="", rest="", function="k"):
    """The first file is the kernel's, unless `kernel` names one."""
    for name, text in files.items():
        tutti.write(name, text)
    if "file =" not in kernel and "generator =" not in kernel:
        kernel += f'\nfile = "{next(iter(files))}"'
    text = f'[kernel]\nfunction = "{function}"\n{kernel}\n[parameters]\ntile = [2, 4]\n{rest}\n{ARGUMENTS}'
    tutti.write("job.toml", text)


def write_portable_job(tutti, rest=""):
    files = {
        "k.cu": "\ufeff" + PORTABLE.replace("\n", "\r\n"),
        "sub/twice.h": '#pragma once\n#include "../two.h"\n#define TWICE(x) \\\r\n (TWO * (x))',
        "two.h": '#include "sub/twice.h"\n#define TWO 2',
    }
    write_job(tutti, files, f'file = {{ opencl = "k.cu", cuda = "k.cu" }}\n{LAUNCH}', rest)


@pytest.fixture
def cuda(tutti):
    if "left out" in tutti.run("--version").stdout:
        pytest.skip("needs a build with CUDA")


@pytest.fixture
def gfortran():
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")


def test_one_source_with_nested_headers_runs_on_opencl(tutti):
    write_portable_job(tutti)
    tutti.run("run", "job.toml", "--backend", "opencl")


def test_check_compiles_every_backend_and_the_reference(tutti, cuda):
    write_portable_job(tutti)
    lines = tutti.run("check", "job.toml", "--arch", "sm_80").stdout.splitlines()
    assert [line for line in lines if not line.startswith("  uses ")] == [
        "job.toml: opencl: 2 configurations; the baseline compiles",
        "job.toml: cuda: 2 configurations; the baseline compiles for sm_80",
    ]
    tutti.write("v.c", "int v(float* y, int n) { return y[0] != 2 * tile; }")
    write_portable_job(tutti, '[verify]\nverifier = { file = "v.c", function = "v" }')
    errors = tutti.run("check", "job.toml", "--backend", "cuda", code=1).stderr
    assert "the verifier does not compile" in errors and "v.c:1:" in errors


@pytest.mark.parametrize("passing", ["macro", "constant"])
@pytest.mark.parametrize("file", ["k.c", "k.cpp", "k.cl"])
def test_parameters_of_every_type_arrive(tutti, file, passing):
    head = "__kernel void k(__global float* y" if file == "k.cl" else "void k(float* y"
    body = ", int n) { int a[tile] = {0}; for (int i = 0; i < 4; ++i) y[i] = a[0] + on * half_ * word * n; }"
    kernel = f'parameters_as = "{passing}"\n' + (LAUNCH if file == "k.cl" else "")
    write_job(tutti, {file: head + body}, kernel, 'on = [true]\nhalf_ = [0.5]\nword = ["(2 + 2)"]')
    tutti.run("run", "job.toml")


def test_a_parameter_cannot_clash_with_a_standard_header(tutti):
    source = "#include <stdio.h>\n#if remove\n" + C_KERNEL + "#endif\n"
    write_job(tutti, {"k.c": source}, rest="remove = [1]")
    tutti.run("check", "job.toml")


def test_cpp_templates_openmp_and_several_files(tutti):
    kernel = """#include <omp.h>
template <int T, class Real> void k(Real* y, int n) {
#pragma omp parallel for num_threads(T)
    for (int i = 0; i < 4; ++i) {
#pragma unroll tile
        for (int j = 0; j < 2; ++j) y[i] = twice(n) * (omp_get_num_threads() == T);
    }
}"""
    files = {"a.cpp": "int twice(int n) { return 2 * n; } // no line end", "k.cpp": kernel}
    write_job(tutti, files, 'file = ["a.cpp", "k.cpp"]\noptions = ["-fopenmp"]', function="k<{tile}>")
    tutti.run("run", "job.toml")


def test_fortran_runs_and_its_signature_is_checked(tutti, gfortran):
    write_job(tutti, {"k.f90": FORTRAN_KERNEL, "body.inc": "y = tile * n\n"})
    tutti.run("run", "job.toml")
    tutti.write("body.inc", "\ny = 2 * * n\n")
    assert "body.inc:2:" in tutti.run("check", "job.toml", code=1).stderr
    tutti.write("body.inc", "")
    tutti.write("k.f90", FORTRAN_KERNEL.replace(", value", ""))
    assert "passed by `value`" in tutti.run("check", "job.toml", code=1).stderr


def test_cuda_host_code_compiles(tutti, cuda):
    source = "__global__ void g() {}\nvoid k(float* y, int n) { g<<<1, tile>>>(); }"
    write_job(tutti, {"k.cu": source}, 'language = "cuda_host"')
    assert "compiles for sm_90" in tutti.run("check", "job.toml").stdout


@pytest.mark.parametrize("file", ["k.c", "k.cpp"])
@pytest.mark.parametrize(
    "signature",
    ["k(float* y)", "k(double* y, int n)", "k(float* y, short n)", "k(float* y, int* n)", "j(void)"],
)
def test_a_signature_that_does_not_fit_is_a_diagnostic(tutti, file, signature):
    write_job(tutti, {file: f"void {signature} {{}}"})
    assert "k(float32* y, int32 n)" in tutti.run("check", "job.toml", code=1).stderr


@pytest.mark.parametrize("file", ["k.c", "k.cpp"])
def test_other_spellings_of_a_type_fit(tutti, file):
    types = {
        "int64": "long long",
        "float16": "unsigned short",
        "int8": "char",
        "float32x4": "float",
        "uint8": "void",
    }
    signature = ", ".join(f"const {spelling}* a_{name}" for name, spelling in types.items())
    arguments = "".join(f'[[arguments]]\nname = "a_{name}"\ntype = "{name}"\nsize = 4\n' for name in types)
    write_job(tutti, {file: f"void k({signature}, float* y, unsigned long n) {{}}"}, rest=arguments)
    tutti.run("check", "job.toml")


def test_diagnostics_name_the_file_and_line_as_written(tutti):
    source = '#ifdef UNKNOWN\n#include "é a.h"\n#endif\nint x = first;\n#include "é a.h"\nint z = third;\n'
    write_job(tutti, {"k.c": source + C_KERNEL, "é a.h": "\n\nint w = second + tile;\n"})
    errors = tutti.run("check", "job.toml", code=1).stderr
    assert [line.split(": error")[0] for line in errors.splitlines() if "undeclared" in line] == [
        "k.c:4:9",
        "é a.h:3:9",
        "k.c:6:9",
    ]


def test_a_generator_prints_the_source(tutti):
    script = "[ $1 = tile=4 ] && exit 1; echo '#include \"body.h\"'"
    write_job(tutti, {"make.sh": script, "body.h": C_KERNEL}, 'generator = ["sh", "make.sh"]\nlanguage = "c"')
    tutti.run("tune", "job.toml", "-o", "r.h5")
    assert {row["tile"]: row["status"] for row in tutti.rows("r.h5")} == {"2": "ok", "4": "compile_error"}


def test_a_generator_that_is_killed_gets_another_try(tutti):
    script = "mkdir killed && kill -KILL $$; echo '#include \"body.h\"'"
    write_job(tutti, {"make.sh": script, "body.h": C_KERNEL}, 'generator = ["sh", "make.sh"]\nlanguage = "c"')
    tutti.run("tune", "job.toml", "-o", "r.h5")
    assert [row["status"] for row in tutti.rows("r.h5")] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("rest", "flags", "cause"),
    [
        ('[space]\nrestrictions = ["tile > 9"]', [], "job.toml:8: the space is empty"),
        ('[space]\nrestrictions = ["tile > 2"]\nbaseline = { tile = 2 }', [], "breaks a restriction"),
        ('[search]\nstrategy = "random_sampel"', [], "did you mean 'random_sample'"),
        ('[[arguments]]\nname = "x"\ntype = "int8"\nsize = "tile - 3"', [], "must be at least 0"),
        ("", ["--arch", "hopper"], "such as sm_90"),
        ("", ["--backend", "cuda"], "the job has: host"),
    ],
)
def test_check_refuses_bad_input(tutti, rest, flags, cause):
    write_job(tutti, {"k.c": C_KERNEL}, rest=rest)
    assert cause in tutti.run("check", "job.toml", *flags, code=2).stderr


def test_check_says_when_it_could_not_compile(tutti):
    write_job(tutti, {"k.c": C_KERNEL})
    assert (
        "lacks its compiler" in tutti.run("check", "job.toml", env={"CC": "no-such-compiler"}, code=1).stderr
    )


def test_source_stands_alone(tutti):
    write_portable_job(tutti)
    text = tutti.run("source", "job.toml", "--set", "tile=4", "--backend", "cuda").stdout
    assert text.startswith(
        "// Configuration: tile=4\n// Launch: k(y, n), grid 1 x 1 x 1 blocks, block 4 x 1 x 1 threads"
    )
    plain = subprocess.run(
        ["cpp", "-P"], input=text, capture_output=True, text=True, check=True, cwd="/"
    ).stdout
    assert "#pragma unroll 4" in plain and "= (2 * (n));" in plain
    assert "did you mean 'tile'" in tutti.run("source", "job.toml", "--set", "tiles=4", code=2).stderr


def test_source_of_the_winner(tutti):
    write_job(tutti, {"k.c": C_KERNEL.replace("2 * n", "(tile - 2) * n")}, rest="[constants]\nm = [1, 2]")
    tutti.run("tune", "job.toml", "-o", "r.h5")
    assert "choose a campaign" in tutti.run("source", "job.toml", "--results", "r.h5", code=2).stderr
    result = tutti.run("source", "job.toml", "--results", "r.h5", "--problem", "m=2")
    assert "// Problem: m=2\n" in result.stdout and "#define tile 4\n" in result.stdout
    assert result.stderr == ""
    tutti.write("k.c", C_KERNEL)
    assert "has changed" in tutti.run("source", "job.toml", "--results", "r.h5", "--problem", "m=2").stderr


@pytest.mark.parametrize("delimiter", ["", "code"])
def test_a_kernel_file_may_be_wrapped_in_raw_strings(tutti, delimiter):
    tutti.write("value.h", "#define VALUE 7\n")
    parts = ['#include "value.h"', "void k(float* y) { *y = VALUE; }"]
    text = "// Included by the host.\n" + "".join(
        f'R"{delimiter}(\n{part}\n){delimiter}"\n' for part in parts
    )
    tutti.write("k.c", text)
    tutti.write(
        "job.toml",
        'kernel = { file = "k.c", function = "k" }\n'
        'arguments = [{ name = "y", type = "float32", size = 1, access = "write", expect = "7" }]\n',
    )
    tutti.run("run", "job.toml")
    tutti.write("k.c", text.replace("= VALUE", "= missing"))
    assert "k.c:6:" in tutti.run("check", "job.toml", code=1).stderr
