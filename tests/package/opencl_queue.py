"""As much of OpenCL as an application needs around the runtime."""

import ctypes
from ctypes import byref, c_size_t, c_ulong, c_void_p

import numpy as np

from tutti.runtime import Handle

CL = ctypes.CDLL("libOpenCL.so.1")
for function in (CL.clCreateContext, CL.clCreateCommandQueue, CL.clCreateBuffer):
    function.restype = c_void_p
ALL_DEVICES, COPY_HOST_POINTER, OUT_OF_ORDER = 0xFFFFFFFF, 32, 1


class OpenCL:
    backend = "opencl"

    def __init__(self):
        platform, self.device = c_void_p(), c_void_p()
        assert CL.clGetPlatformIDs(1, byref(platform), None) == 0
        assert CL.clGetDeviceIDs(platform, c_ulong(ALL_DEVICES), 1, byref(self.device), None) == 0
        self.context = c_void_p(CL.clCreateContext(None, 1, byref(self.device), None, None, None))

    def queue(self, properties=0):
        return CL.clCreateCommandQueue(self.context, self.device, c_ulong(properties), None)

    def upload(self, array):
        size, flags = c_size_t(array.nbytes), c_ulong(COPY_HOST_POINTER)
        return Handle(CL.clCreateBuffer(self.context, flags, size, array.ctypes, None))

    def download(self, queue, handle, count):
        array = np.empty(count, np.int32)
        assert CL.clFinish(c_void_p(queue)) == 0
        span = c_size_t(0), c_size_t(array.nbytes), array.ctypes
        assert CL.clEnqueueReadBuffer(c_void_p(queue), c_void_p(handle.address), 1, *span, 0, None, None) == 0
        return array
