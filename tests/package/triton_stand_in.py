"""Lets Triton's own launcher run on tests/stand_ins/cuda_launches.c, with tensors in the host's memory.

With STAND_IN_TORCH set, they are PyTorch's.
"""

import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import triton
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils

# The stand-in runs none of tutti's own kernels.
ON_HOST = {"verify.on_device": False, "measure.cache": "warm", "measure.finalists": 0}


class Driver(CudaDriver):
    def __init__(self):
        self.utils, self.launcher_cls = CudaUtils(), CudaLauncher

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_device_capability(self, device):
        return divmod(int(os.environ.get("STAND_IN_CAPABILITY", 90)), 10)

    def get_device_interface(self):
        return SimpleNamespace(get_device_name=lambda device: "Stand-in")


class Tensor:
    """As much of PyTorch's as is used."""

    def __init__(self, array):
        self.array, self.dtype, self.shape = array, array.dtype, array.shape

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __getitem__(self, part):
        return Tensor(self.array[part])

    def data_ptr(self):
        return self.array.ctypes.data

    def element_size(self):
        return self.array.itemsize

    def stride(self):
        return tuple(step // self.array.itemsize for step in self.array.strides)

    def as_strided(self, shape, strides):
        steps = [step * self.array.itemsize for step in strides]
        return Tensor(np.lib.stride_tricks.as_strided(self.array, shape, steps))

    def detach(self):
        return self

    def clone(self):
        return tensor(self.array)

    def zero_(self):
        self.array[...] = 0


def tensor(values):
    values = np.asarray(values)
    if os.environ.get("STAND_IN_TORCH"):
        import torch

        return torch.tensor(values)
    memory = np.zeros(values.nbytes + 128, np.uint8)
    array = memory[-memory.ctypes.data % 128 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return Tensor(array)


def take_launches():
    """Each distinct one since the last call, in order."""
    log = Path(os.environ["STAND_IN_LOG"])
    lines = log.read_text().splitlines() if log.exists() else []
    log.write_text("")
    return list(dict.fromkeys(lines))


triton.runtime.driver.set_active(Driver())
triton.set_allocator(lambda size, alignment, stream: tensor(np.zeros(size, np.uint8)))
