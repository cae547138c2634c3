"""Files that only nvcc compiles, the choice of a compiler, and the order of a compiler's message."""

import shutil

import h5py
import pytest
from harness import ROOT
from test_devices import HAS_CUDA, driver, libraries, two_ranks  # noqa: F401

needs_nvcc = pytest.mark.skipif(not (HAS_CUDA and shutil.which("nvcc")), reason="needs nvcc")
FALLBACK = "so nvcc is used"

APPLICATION = """
#include <type_traits>
namespace filter {
__constant__ float weights[2];
namespace { __constant__ float offset[1]; }
template <class T, int N> __global__ void fill(T* y) {
    static_assert(std::is_floating_point<T>::value, "");
    y[threadIdx.x] = weights[1] + offset[0] + 0 * N;
}
namespace { __global__ void twice(float* y) { y[threadIdx.x] *= 2; } }
}
static __constant__ float step[1];
static __global__ void add(float* y) { y[threadIdx.x] += step[0]; }
__global__ void too_large(float* y) {
    __shared__ float s[99999]; s[threadIdx.x] = *y; __syncthreads(); *y = s[1];
}
int main() { add<<<1, 32>>>(nullptr); }
"""
APPLICATION_JOB = """
kernel = { file = "k.cu", problem_size = 32, block = 32 }
stages = [{ function = "filter::fill<float, {tile}>" }, { function = "filter::twice" }, { function = "add" }]
parameters = { tile = [1, 2] }
arguments = [
    { name = "y", type = "float32", size = 32, access = "write", expect = "15" },
    { name = "w", type = "float32", size = 2, fill = "2", memory = "constant", symbol = "filter::weights" },
    { name = "o", type = "float32", size = 1, fill = "3", memory = "constant", symbol = "filter::offset" },
    { name = "step", type = "float32", size = 1, fill = "5", memory = "constant" },
]
"""
KERNEL = "__global__ void k(float* y) { y[threadIdx.x] = 7 + 0 * tile; }\n"
HOST_CODE = "int main() { k<<<1, 4>>>(nullptr); }\n"


def write_job(tutti, source, keys="", file="k.cu", tables=""):
    tutti.write(file, source)
    launch = ", problem_size = 4, block = 4" if file.endswith((".cu", ".cl")) else ""
    expect = "" if tables else ', expect = "7"'
    return tutti.write(
        "job.toml",
        f'kernel = {{ file = "{file}", function = "k"{launch}{keys} }}\nparameters = {{ tile = [1, 2] }}\n'
        f'arguments = [{{ name = "y", type = "float32", size = 4, access = "write"{expect} }}]\n{tables}',
    )


@needs_nvcc
def test_a_file_with_cub_thrust_and_iostream_passes_the_check(tutti):
    done = tutti.run("check", ROOT / "tests/cases/host-headers/job.toml")
    assert "the baseline compiles" in done.stdout and "registers" in done.stdout
    assert done.stderr.count(FALLBACK) == done.stderr.count("warning") == 1


@needs_nvcc
def test_hidden_kernels_and_symbols_are_found_and_matched(tutti):
    tutti.write("k.cu", APPLICATION)
    done = tutti.run("check", tutti.write("job.toml", APPLICATION_JOB))
    assert done.stderr.count(FALLBACK) == done.stderr.count("warning") == 1
    wrong = APPLICATION_JOB.replace('"float32", size = 32', '"int32", size = 32').replace(
        "::weights", "::weight"
    )
    refusal = tutti.run("check", tutti.write("job.toml", wrong), code=2).stderr
    assert "argument 1 of add is a pointer to float32" in refusal
    assert "no symbol 'filter::weight'" in refusal and "filter::weights" in refusal


@needs_nvcc
def test_a_named_compiler_is_used_in_silence(tutti):
    only_nvcc = (
        "#ifdef __CUDACC_RTC__\n#error not for NVRTC\n#endif\nstatic_assert(sizeof(TEXT) == 9, TEXT);\n"
    )
    keys = """, options = ['-DTEXT="a,b $(c)"'], compiler = """
    assert tutti.run("check", write_job(tutti, only_nvcc + KERNEL, keys + '"nvcc"')).stderr == ""
    refusal = tutti.run("check", write_job(tutti, only_nvcc + KERNEL, keys + '"nvrtc"'), code=1).stderr
    assert "not for NVRTC" in refusal and FALLBACK not in refusal


def test_the_compiler_key_is_checked(tutti):
    refusal = tutti.run("check", write_job(tutti, KERNEL, ', compiler = "clang"'), code=2).stderr
    assert "job.toml:1" in refusal and "nvcc" in refusal
    refusal = tutti.run("check", write_job(tutti, "", ', compiler = "nvcc"', "k.c"), code=2).stderr
    assert "'compiler' is for CUDA and Triton kernels" in refusal


@needs_nvcc
@pytest.mark.parametrize(
    "host_code", ["", "#include <fenv.h>\n", "FILE* log_file;\n"], ids=["none", "header", "type"]
)
def test_a_mistake_is_told_by_the_compiler_that_reads_the_file(tutti, host_code):
    source = host_code + KERNEL.replace("7", "seven")
    refusal = tutti.run("check", write_job(tutti, source), code=1).stderr
    assert 'identifier "seven" is undefined' in refusal.split("does not compile:\n")[1].splitlines()[0]
    assert (FALLBACK in refusal) == bool(host_code)


@needs_nvcc
def test_a_reference_may_be_what_needs_nvcc(tutti):
    tutti.write("reference.cu", KERNEL + HOST_CODE)
    tables = 'verify.reference = { file = "reference.cu", function = "k" }\n'
    done = tutti.run("check", write_job(tutti, KERNEL, tables=tables))
    assert "cannot compile the reference" in done.stderr and "the reference compile" in done.stdout


@needs_nvcc
def test_a_missing_nvcc_is_named(tutti):
    absent = {"CUDACXX": "no-such-nvcc"}
    job = write_job(tutti, KERNEL + HOST_CODE)
    assert "nvcc may, but was not found" in tutti.run("check", job, env=absent, code=1).stderr
    job = write_job(tutti, KERNEL, ', compiler = "nvcc"')
    assert "lacks nvcc" in tutti.run("check", job, env=absent, code=1).stderr


@needs_nvcc
def test_the_cache_follows_what_nvcc_read(tutti):
    log = tutti.folder / "calls"
    wrapper = tutti.write("counting-nvcc", f'#!/bin/sh\necho "$1" >> "{log}"\nexec nvcc "$@"\n')
    wrapper.chmod(0o755)
    env = {"CUDACXX": str(wrapper), "CPATH": str(tutti.folder / "site")}
    job = write_job(tutti, "#include <fenv.h>\n" + KERNEL, ', compiler = "nvcc"')
    tutti.run("check", job, env=env)
    compiles = log.read_text().count("-ptx")
    tutti.run("check", job, env=env)
    assert log.read_text().count("-ptx") == compiles > 0
    tutti.write("site/fenv.h", "#error another header\n")
    assert "another header" in tutti.run("check", job, env=env, code=1).stderr


@needs_nvcc
def test_a_card_that_nvcc_does_not_know_is_left_out(tutti, libraries):  # noqa: F811
    job = write_job(tutti, KERNEL, ', compiler = "nvcc"')
    assert "compiler: nvcc release" in tutti.run("devices", job, env=driver(libraries, 99000, 90)).stdout
    done = tutti.run("devices", job, env=driver(libraries, 99000, 35), code=None)
    assert "does not know sm_35" in done.stdout + done.stderr


NOISE = "".join(f"#warning harmless error: number {k}\n" for k in range(100))
CASCADE = "".join(f"int later_{k} = missing_{k}_{'x' * 300};\n" for k in range(300))
LONG_MESSAGES = {
    "k.c": NOISE + "void k(float* y) { y[0] = culprit; }\n" + CASCADE,
    "k.cpp": NOISE + "template <class T> void f(T t) { t.culprit(); }\nvoid k(float* y) { f(y); }\n",
    "k.f90": NOISE + "subroutine k(y) bind(C)\nimplicit none\nreal :: y(4)\ny = culprit\nend\n",
    "k.cl": NOISE + "__kernel void k(__global float* y) { y[0] = culprit; }\n",
    "k.cu": NOISE + "__global__ void k(float* y) { y[0] = culprit; }\n",
}


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        *[(file, "") for file in LONG_MESSAGES if file != "k.cu"],
        *[pytest.param("k.cu", f', compiler = "{name}"', marks=needs_nvcc) for name in ("nvrtc", "nvcc")],
    ],
)
def test_a_long_message_starts_with_the_first_error(tutti, file, keys):
    refusal = tutti.run("check", write_job(tutti, LONG_MESSAGES[file], keys, file), code=1).stderr
    first = refusal.split("does not compile:\n")[1].splitlines()[0]
    assert "culprit" in first and file in first


@pytest.mark.gpu
@pytest.mark.parametrize("case", ["host-headers", "application"])
def test_whole_files_tune_on_a_gpu(tutti, case):
    tutti.write("k.cu", APPLICATION)
    job = tutti.write("job.toml", APPLICATION_JOB)
    if case == "host-headers":
        job = ROOT / "tests/cases/host-headers/job.toml"
    assert tutti.run("tune", job).stderr.count(FALLBACK) == 1
    assert [row["status"] for row in tutti.rows("results.h5")] == ["ok", "ok"]
    assert tutti.run("run", job).stderr.count(FALLBACK) == 1


@pytest.mark.gpu
def test_a_kernel_from_nvcc_may_synchronise_its_grid(tutti):
    synchronising = KERNEL.replace("{ y", "{ cooperative_groups::this_grid().sync(); y")
    job = write_job(tutti, "#include <cooperative_groups.h>\n" + synchronising, ', compiler = "nvcc"')
    tutti.run("run", job)


def stored_compilers(path):
    found = set()
    with h5py.File(path) as results:
        results.visititems(lambda _, item: found.add(item.attrs.get("compiler")))
    return {(name.decode() if isinstance(name, bytes) else name).split()[0] for name in found if name}


@pytest.mark.gpu
def test_results_name_their_compiler_and_are_not_mixed(tutti):
    tutti.run("tune", write_job(tutti, KERNEL), "-o", "nvrtc.h5")
    job = write_job(tutti, KERNEL, ', compiler = "nvcc"')
    assert "has changed from NVRTC" in tutti.run("tune", job, "-o", "nvrtc.h5", code=2).stderr
    tutti.run("tune", job, "-o", "nvcc.h5")
    assert stored_compilers(tutti.folder / "nvrtc.h5") == {"NVRTC"}
    assert stored_compilers(tutti.folder / "nvcc.h5") == {"nvcc"}
    assert "the compiler for" in tutti.run("merge", "nvrtc.h5", "nvcc.h5", "-o", "both.h5", code=2).stderr


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")
def test_a_rank_without_a_gpu_compiles_with_nvcc(tutti):
    job = write_job(tutti, KERNEL + HOST_CODE)
    job.write_text(job.read_text().replace("[1, 2]", str(list(range(24)))))
    log = tutti.folder / "calls"
    wrapper = tutti.write("counting-nvcc", f'#!/bin/sh\necho "$1" >> "{log}"\nexec nvcc "$@"\n')
    wrapper.chmod(0o755)
    done = two_ranks(tutti, {}, {"CUDA_VISIBLE_DEVICES": "", "CUDACXX": wrapper}, "tune", job)
    assert done.stderr.count(FALLBACK) == 1 and "-ptx" in log.read_text()
    assert {row["status"] for row in tutti.rows("results.h5")} == {"ok"}
