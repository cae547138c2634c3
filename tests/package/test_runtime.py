"""Bundles in an application. The Python module calls the C interface, so these test both."""

import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from opencl_queue import OUT_OF_ORDER, OpenCL

import tutti
from tutti import runtime
from tutti._program import call_program

TESTS = Path(__file__).resolve().parents[1]
FIXTURE = TESTS / "fixtures/bundle_1"


class CuPy:
    backend = "cuda"

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def queue(self):
        return self.cupy.cuda.Stream()

    def upload(self, array):
        return self.cupy.asarray(array, blocking=True)

    def download(self, queue, array, count):
        queue.synchronize()
        return array.get()


def bundle_of(job, folder, *flags):
    with warnings.catch_warnings(action="ignore"):
        call_program("tune", str(job), "-o", "r.h5", *flags, folder=folder)
        call_program("export", "r.h5", "--format", "bundle", "-o", "k.bundle", folder=folder)
    return runtime.Bundle(Path(folder) / "k.bundle")


@pytest.fixture(scope="module", params=[OpenCL, pytest.param(CuPy, marks=pytest.mark.gpu)])
def device(request, has_gpu):
    if request.param is CuPy and not has_gpu:
        pytest.skip("needs an NVIDIA GPU")
    return request.param()


@pytest.fixture(scope="module")
def bundle(device, tmp_path_factory):
    return bundle_of(FIXTURE / "job.toml", tmp_path_factory.mktemp("tuned"), "--backend", device.backend)


def advanced(start, rounds=3, gain=2):
    return start + rounds * np.arange(len(start)) + (gain + 1) * rounds * (rounds + 1) // 2


def assert_advances(device, kernel, queue, n=64, rounds=3, **scalars):
    """Twice, since the scratch array must start anew."""
    start = np.arange(n, dtype=np.int32) * 7
    a = device.upload(start)
    kernel(queue, a=a, **scalars)
    kernel(queue, a=a)
    once = advanced(start, rounds, scalars.get("gain", 2))
    assert device.download(queue, a, n).tolist() == advanced(once, rounds).tolist()


def test_the_timed_binary_runs_all_its_steps(device, bundle):
    queue = device.queue()
    kernel = bundle.kernel(device.backend, queue)
    assert (kernel.choice.match, kernel.choice.origin) == ("exact", "bundled")
    assert kernel.choice.configuration == "block_size_x=16" and kernel.choice.tuned_ms > 0
    assert_advances(device, kernel, queue, gain=10)


def test_another_problem_follows_the_formulas_and_the_restrictions(device, bundle):
    queue = device.queue()
    kernel = bundle.kernel(device.backend, queue, width=12, rounds=2)
    assert (kernel.choice.match, kernel.choice.origin, kernel.bytes("b")) == ("nearest_size", "bundled", 576)
    assert_advances(device, kernel, queue, n=144, rounds=2)
    with pytest.raises(
        tutti.InputError, match=r"nothing fits .* with width=6: .* needs n % block_size_x == 0"
    ):
        bundle.kernel(device.backend, queue, width=6)
    with pytest.raises(tutti.InputError, match="unknown constant 'widht'; did you mean 'width'"):
        bundle.kernel(device.backend, queue, widht=8)


def test_threads_share_a_kernel_on_queues_of_their_own(device, bundle):
    kernel = bundle.kernel(device.backend, device.queue())

    def work(gain):
        queue = device.queue()
        for _ in range(20):
            assert_advances(device, kernel, queue, gain=gain)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_wrong_arguments_are_refused_before_anything_runs(device, bundle):
    queue = device.queue()
    kernel = bundle.kernel(device.backend, queue)
    a = device.upload(np.zeros(64, np.int32))
    for arguments, cause in [
        ({}, "'a' is missing"),
        ({"a": a, "gian": 1}, "unknown argument 'gian'; did you mean 'gain'"),
        ({"a": 3}, "'a' must be an array"),
        ({"a": np.zeros(64, np.int32)}, "'a' is ndarray"),
        ({"a": runtime.Handle(0)}, "'a' is null"),
        ({"a": device.upload(np.zeros(63, np.int32))}, "'a' has 252 bytes, but .* 256"),
        ({"a": a, "gain": 0.5}, "'gain' is int32, so give an integer"),
        ({"a": a, "gain": 2**31}, "cannot hold 2147483648"),
        ({"a": a, "gain": b"12345"}, "'gain' has 5 bytes, but int32 has 4"),
        ({"a": a, "n": 128}, "'n' is 128, but this kernel was created for 64"),
    ]:
        with pytest.raises(tutti.InputError, match=cause):
            kernel(queue, **arguments)
    assert not device.download(queue, a, 64).any()


def test_an_untuned_device_compiles_once_and_says_so(device, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    queue = device.queue()
    with pytest.warns(tutti.TuningWarning, match="was not tuned; compiled now and cached"):
        first = runtime.Bundle(FIXTURE / "advance.bundle").kernel(device.backend, queue)
    with warnings.catch_warnings(action="error"):
        second = runtime.Bundle((FIXTURE / "advance.bundle").read_bytes()).kernel(device.backend, queue)
    assert [(it.choice.match, it.choice.origin) for it in (first, second)] == [
        ("portable", "compiled"),
        ("portable", "cached"),
    ]
    assert_advances(device, second, queue)


def test_an_untuned_device_gets_the_options_as_the_tuned_one_did(tmp_path, monkeypatch):
    Path("k.cl").write_text("__kernel void k(__global int* y) { y[get_global_id(0)] = A + B + C; }")
    Path("c.h").write_text("#define C 4\n")
    Path("job.toml").write_text("""parameters = { block_size_x = [8] }
    arguments = [{ name = "y", type = "int32", size = 64, access = "write", expect = "7" }]
    [kernel]
    file = "k.cl"
    function = "k"
    problem_size = [64]
    options = ["-D", "A=1", "-D", "B=2", "-include", "c.h"]""")
    device = OpenCL()
    queue, y = device.queue(), device.upload(np.zeros(64, np.int32))
    monkeypatch.setenv("POCL_DEVICES", "basic")  # Tunes on another model than the one opened above.
    bundle = bundle_of("job.toml", tmp_path)
    Path("c.h").unlink()
    with pytest.warns(tutti.TuningWarning, match="compiled now and cached"):
        kernel = bundle.kernel("opencl", queue)
    kernel(queue, y=y)
    assert set(device.download(queue, y, 64)) == {7}


def test_stages_keep_their_order_on_a_queue_that_would_not():
    device = OpenCL()
    queue = device.queue(OUT_OF_ORDER)
    with warnings.catch_warnings(action="ignore"):
        kernel = runtime.Bundle(FIXTURE / "advance.bundle").kernel("opencl", queue)
    assert_advances(device, kernel, queue)
    with pytest.raises(tutti.InputError, match="'a' is of another context"):
        kernel(queue, a=OpenCL().upload(np.zeros(64, np.int32)))


def test_a_rewritten_pragma_ships_without_the_job_or_the_cache(tmp_path, monkeypatch):
    case = shutil.copytree(TESTS / "cases/deployment/rewritten-pragma", tmp_path / "case")
    with warnings.catch_warnings(action="ignore"):
        call_program("tune", str(case / "job.toml"), "-o", "r.h5")
        shutil.rmtree(case)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
        tutti.open("r.h5").export("k.bundle", "bundle")
    device = OpenCL()
    queue, y = device.queue(), device.upload(np.zeros(64, np.int32))
    kernel = runtime.Bundle("k.bundle").kernel("opencl", queue)
    kernel(queue, y=y)
    assert kernel.choice.origin == "bundled" and set(device.download(queue, y, 64)) == {120}


def test_array_expressions_ship_for_the_problem_that_is_compiled_into_them(tmp_path):
    Path("job.toml").write_text("""constants = { n = 64 }
    arguments = [{ name = "y", type = "int32", size = "n", access = "write" }]
    compute = { "y[i]" = "3 * i" }""")
    bundle = bundle_of("job.toml", tmp_path, "--backend", "opencl", "--max-evaluations", "1")
    device = OpenCL()
    queue, y = device.queue(), device.upload(np.zeros(64, np.int32))
    bundle.kernel("opencl", queue)(queue, y=y)
    assert device.download(queue, y, 64).tolist() == list(range(0, 192, 3))
    with pytest.raises(tutti.InputError, match="needs n == 64"):
        bundle.kernel("opencl", queue, n=128)


def test_a_damaged_bundle_is_refused():
    whole = (FIXTURE / "advance.bundle").read_bytes()
    for damaged, cause in [
        (whole[:-1], "should have"),
        (whole[:-1] + b"\xff", "checksum"),
        (b"", "not a bundle"),
    ]:
        Path("k.bundle").write_bytes(damaged)
        with pytest.raises(tutti.InputError, match=f"k.bundle: .*{cause}"):
            runtime.Bundle("k.bundle")


@pytest.mark.gpu
def test_pytorch_tensors_in_a_graph_on_a_stream_that_is_new_to_the_kernel():
    torch = pytest.importorskip("torch")
    a = torch.zeros(64, dtype=torch.int32, device="cuda")
    with warnings.catch_warnings(action="ignore"):
        kernel = runtime.Bundle(FIXTURE / "advance.bundle").kernel()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel(a=a)
    assert not a.any()
    graph.replay()
    graph.replay()
    assert a.tolist() == advanced(advanced(np.zeros(64, int))).tolist()
    for wrong, cause in [(a.float(), "holds float32"), (a.cpu(), "is on cpu"), (a.view(8, 8).T, "C order")]:
        with pytest.raises(tutti.InputError, match=cause):
            kernel(a=wrong)


@pytest.mark.gpu
def test_symbols_clusters_and_tensor_maps(tmp_path):
    cupy = pytest.importorskip("cupy")
    if int(cupy.cuda.Device().compute_capability) < 90:
        pytest.skip("needs compute capability 9.0")
    kernel = bundle_of(TESTS / "cases/deployment/launch-features/job.toml", tmp_path).kernel()
    for start in (0, 1000):
        x, y = cupy.arange(start, start + 64, dtype="float32"), cupy.zeros(64, "float32")
        kernel(y=y, x=x, gain=cupy.full(1, start + 3, "float32"))
        assert y.tolist() == ((start + 3) * x + 2).tolist()
