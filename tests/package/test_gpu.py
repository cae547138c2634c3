import numpy as np
import pytest

import tutti
import tutti.kernel_tuner as kt

pytestmark = pytest.mark.gpu

SCALE = """
#include <cuda_bf16.h>
template <class T> __global__ void scale(T* y, const T* x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] + x[i];
}"""


def tune_scale(x, element):
    arguments = {"y": tutti.output(x), "x": x, "n": len(x)}
    return tutti.tune(
        SCALE,
        f"scale<{element}>",
        arguments,
        {"block_size_x": [64, 128]},
        problem_size=len(x),
        reference=lambda x: 2 * x,
    )


def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    assert tune_scale(cupy.arange(2000, dtype="float32")[::2], "float").trials["status"].tolist() == [
        "ok",
        "ok",
    ]


def test_pytorch_tensors_of_a_type_that_numpy_lacks():
    torch = pytest.importorskip("torch")
    x = torch.rand(1000, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    assert tune_scale(x, "__nv_bfloat16").trials["status"].tolist() == ["ok", "ok"]


def test_kernel_tuners_memories_and_observers():
    source = """
    __constant__ float gain[1];
    __global__ void scale(float* y, const float* x) {
        extern __shared__ float staged[];
        const int i = blockIdx.x * block_size_x + threadIdx.x;
        staged[threadIdx.x] = gain[0] * x[i];
        y[i] = staged[threadIdx.x];
    }"""
    x = np.random.default_rng(1).random(2**20, np.float32)
    nvml = kt.observers.nvml.NVMLObserver(["nvml_power", "core_freq", "temperature"], continuous_duration=0.3)
    results, env = kt.tune_kernel(
        *("scale", source, len(x), [np.zeros_like(x), x], {"block_size_x": [64]}),
        answer=[3 * x, None],
        cmem_args={"gain": np.float32(3)},
        smem_args={"size": lambda p: 4 * p["block_size_x"]},
        observers=[nvml, kt.observers.register.RegisterObserver()],
    )
    assert all(results[0][name] > 0 for name in ("nvml_power", "core_freq", "temperature", "num_regs"))
    assert "NVIDIA" in env["device_name"]
