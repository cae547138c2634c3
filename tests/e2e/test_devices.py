"""Other centres' drivers and cards, through the stand-in libraries in tests/stand_ins."""

import re
import subprocess

import pytest
from harness import BINARY, ROOT
from kernels import write_job
from test_tune import OUTPUT

HAS_CUDA = "cuda," in subprocess.run([BINARY, "--version"], capture_output=True, text=True).stdout
needs_toolkit = pytest.mark.skipif(not HAS_CUDA, reason="needs a build with the CUDA Toolkit")
BOTH = '[kernel]\nfile = { cuda = "k.cu", host = "k.c" }\nfunction = "k"\nproblem_size = 256\n'


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand_ins")
    for source, name in [("cuda_driver", "libcuda.so.1"), ("nvrtc", "nvrtc-12"), ("amd_opencl", "amd")]:
        command = ["cc", "-shared", "-fPIC", ROOT / f"tests/stand_ins/{source}.c", "-o", folder / name]
        subprocess.run(command, check=True)
    return folder


@pytest.fixture
def toolkit_nvrtc():
    """The real one, which must be of CUDA 13 to have dropped the V100."""
    nvcc = subprocess.run(["sh", "-c", 'readlink -f "$(command -v nvcc)"'], capture_output=True, text=True)
    found = list((ROOT / nvcc.stdout.strip()).parents[1].glob("lib*/libnvrtc.so.13"))
    if not found:
        pytest.skip("needs the NVRTC of CUDA 13")
    return found[0]


def driver(libraries, version, capability, slices=0):
    return {"LD_LIBRARY_PATH": str(libraries), "STAND_IN_CUDA": f"{version} {capability} {slices}"}


def job_for_both(tutti):
    tutti.write("k.cu", "__global__ void k(float *y) { y[blockIdx.x] = blockIdx.x + 0 * tile; }\n")
    tutti.write("k.c", "void k(float *y) { for (int i = 0; i < 256; ++i) y[i] = i + 0 * tile; }\n")
    return tutti.write("job.toml", BOTH + "[parameters]\ntile = [1, 2]\n[measure]\nsamples = 2\n" + OUTPUT)


def two_ranks(tutti, first, second, *command, code=0):
    """Each rank gets variables of its own."""
    exports = [word for name, value in second.items() for word in ("-x", f"{name}={value}")]
    return tutti.run(*command, ":", "-n", 1, *exports, BINARY, *command, ranks=1, env=first, code=code)


@needs_toolkit
def test_a_driver_older_than_the_toolkit_lists_its_card(tutti, libraries):
    listing = tutti.run("devices", "--backend", "cuda", env=driver(libraries, 12000, 80)).stdout
    assert "* cuda 0: Card 80 (sm_80)" in listing and "driver: CUDA 12.0" in listing


@needs_toolkit
def test_mig_slices_of_one_card_are_two_devices(tutti, libraries):
    done = tutti.run("devices", "--backend", "cuda", ranks=2, env=driver(libraries, 13000, 90, slices=2))
    assert len(set(re.findall(r"\* cuda .* (GPU-\S+)", done.stdout))) == 2
    assert "share" not in done.stderr


@needs_toolkit
@pytest.mark.parametrize(
    ("version", "capability", "cause"),
    [
        (13000, 0, "the driver did not start"),
        (11020, 80, "driver is too old"),
        (12040, 80, "too new for a driver of CUDA 12.4"),
        (13000, 70, "does not know sm_70, which needs an older one"),
    ],
)
def test_passing_from_a_gpu_to_the_cpu_says_why_once(
    tutti, libraries, toolkit_nvrtc, version, capability, cause
):
    env = driver(libraries, version, capability) | {"TUTTI_NVRTC": str(toolkit_nvrtc)}
    job = job_for_both(tutti)
    assert tutti.run("tune", job, ranks=2, env=env).stderr.count(cause) == 1
    assert {(row["backend"], row["status"]) for row in tutti.rows("results.h5")} == {("host", "ok")}
    assert cause in tutti.run("run", job, env=env).stderr
    assert cause not in tutti.run("run", job, "--backend", "host", env=env).stderr
    assert cause in tutti.run("doctor", "--backend", "cuda", env=env, code=1).stdout


@needs_toolkit
def test_old_and_new_cards_get_an_nvrtc_each(tutti, libraries, toolkit_nvrtc):
    both = {"TUTTI_NVRTC": f"{toolkit_nvrtc}:{libraries / 'nvrtc-12'}"}
    job = job_for_both(tutti)
    old, new = driver(libraries, 12040, 70, slices=2) | both, driver(libraries, 13000, 100) | both
    listing = two_ranks(tutti, old, new, "devices", job).stdout
    assert re.findall(r"compiler: (NVRTC \d+)", listing) == ["NVRTC 12", "NVRTC 13"]
    refusal = tutti.run("check", job, "--arch", "sm_70", env=both, code=None)
    assert "compiled by the stand-in" in refusal.stdout + refusal.stderr
    tutti.run("check", job, "--arch", "sm_100", env=both)


def test_isolated_amd_cards_and_their_models_are_told_apart(tutti, libraries):
    job = write_job(tutti, "opencl", "G float *y", "y[i] = i + x - x;", "[parameters]\nx = [1]\n" + OUTPUT)
    first = {"STAND_IN_AMD": "MI210 104 193 1", "LD_PRELOAD": str(libraries / "amd")}
    done = two_ranks(tutti, first, {"STAND_IN_AMD": "MI250X 110 198 1"}, "devices", job)
    driven = re.findall(r"\* opencl 0: (\w+) gfx90a.*-pci-(\S+)", done.stdout)
    assert driven == [("MI210", "c1:00.0"), ("MI250X", "c6:00.0")]
    assert "share" not in done.stderr

    listing = tutti.run("devices", job, env=first | {"STAND_IN_AMD": "MI300A 228 2 4"}).stdout
    assert len(set(re.findall(r"-pci-\S+", listing))) == 4


def test_opencl_is_tuned_on_a_card_that_admits_one_process(tutti):
    library = tutti.folder / "libnvidia-ml.so.1"
    source = ROOT / "tests/stand_ins/exclusive_gpu.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", source, "-o", library], check=True
    )
    env = {"LD_PRELOAD": str(library), "STAND_IN_LOCK": str(tutti.folder / "card")}
    body = "\n#if x == 2\n#error two\n#endif\ny[i] = i;"
    job = write_job(tutti, "opencl", "G float *y", body, "[parameters]\nx = [1, 2, 3]\n" + OUTPUT)
    tutti.run("tune", job, env=env)
    assert {row["x"]: row["status"] for row in tutti.rows("results.h5")} == {
        "1": "ok",
        "2": "compile_error",
        "3": "ok",
    }
    assert "two" in tutti.run("check", job, "--set", "x=2", env=env, code=1).stderr
