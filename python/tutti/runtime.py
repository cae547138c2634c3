"""Launches the winners in a bundle on CuPy and PyTorch arrays. docs/deployment.md is the manual."""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import library_of
from ._errors import InputError, MachineError, warn

# These mirror tutti/runtime_c.h.
_ARRAY, _INTEGER, _REAL, _BYTES, _TEXT = range(5)
_INPUT_ERROR = 2
_MATCHES = ("exact", "architecture", "nearest_size", "portable", "other_device")
_ORIGINS = ("bundled", "cached", "compiled")
_Pointer = ctypes.c_void_p


class _Value(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("kind", ctypes.c_int),
        ("data", _Pointer),
        ("size", ctypes.c_size_t),
        ("type", ctypes.c_char_p),
        ("integer", ctypes.c_longlong),
        ("real", ctypes.c_double),
    ]


class _Choice(ctypes.Structure):
    _fields_ = [
        ("match", ctypes.c_int),
        ("origin", ctypes.c_int),
        ("tuned_ms", ctypes.c_double),
        ("ordinal", ctypes.c_int),
        ("configuration", ctypes.c_char_p),
        ("description", ctypes.c_char_p),
        ("source", ctypes.c_char_p),
    ]


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("libtutti_runtime.so.1")))
    library.tutti_last_error.restype = ctypes.c_char_p
    library.tutti_kernel_choice.restype = ctypes.POINTER(_Choice)
    return library


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")


def _check(status: int) -> None:
    if status != 0:
        kind = InputError if status == _INPUT_ERROR else MachineError
        raise kind(_decoded(_library().tutti_last_error()))


@dataclass(frozen=True)
class Handle:
    """A device pointer, texture object or cl_mem as an integer. A `size` of 0 bytes is not checked."""

    address: int
    size: int = 0


@dataclass(frozen=True)
class Choice:
    """Which winner a kernel is, and where its binary came from."""

    match: str
    origin: str
    tuned_ms: float
    ordinal: int
    configuration: str
    description: str
    source: str = field(repr=False)


def _stream_handle(stream: Any) -> _Pointer:
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return _Pointer(getattr(stream, name))
    if stream is not None and not isinstance(stream, int):
        raise InputError(f"{type(stream).__name__} is no stream; arguments are given by name")
    return _Pointer(stream)


def _current_stream(array: Any) -> Any:
    if library_of(array) == "torch":
        import torch

        return torch.cuda.current_stream(array.device)
    import cupy

    return cupy.cuda.get_current_stream(array.device.id)


def _plain_value(name: str, value: Any, kept: list[Any]) -> _Value:
    """`kept` holds what the result points into."""
    key = name.encode()
    if isinstance(value, Handle):
        return _Value(key, _ARRAY, value.address, value.size)
    if isinstance(value, int | np.integer | np.bool_):
        if not -(2**63) <= int(value) < 2**64:
            raise InputError(f"'{name}' is {value}, which has more than 64 bits")
        return _Value(key, _INTEGER, integer=int(value))
    if isinstance(value, float | np.floating):
        return _Value(key, _REAL, real=float(value))
    if not isinstance(value, str | bytes | np.generic):
        raise InputError(f"'{name}' is {type(value).__name__}: give a CuPy or PyTorch array, or a number")
    contents = value.tobytes() if isinstance(value, np.generic) else value
    kept.append(ctypes.create_string_buffer(contents.encode() if isinstance(contents, str) else contents))
    return _Value(key, _TEXT if isinstance(value, str) else _BYTES, ctypes.addressof(kept[-1]), len(contents))


def _value_list(values: list[_Value]) -> tuple[Any, ctypes.c_size_t]:
    return (_Value * len(values))(*values), ctypes.c_size_t(len(values))


class Kernel:
    """A winner that is loaded for one problem on one device. Keep it while a graph holds its launches."""

    def __init__(self, handle: _Pointer) -> None:
        self._handle = handle
        # At exit the driver may be gone before it.
        weakref.finalize(self, _library().tutti_kernel_destroy, handle).atexit = False
        it = _library().tutti_kernel_choice(handle).contents
        texts = [_decoded(text) for text in (it.configuration, it.description, it.source)]
        self.choice = Choice(_MATCHES[it.match], _ORIGINS[it.origin], it.tuned_ms, it.ordinal, *texts)

    def bytes(self, name: str) -> int:
        """The size that an argument has in this configuration."""
        size = ctypes.c_size_t()
        _check(_library().tutti_kernel_bytes(self._handle, name.encode(), ctypes.byref(size)))
        return size.value

    def __call__(self, stream: Any = None, /, **arguments: Any) -> None:
        """Queues all its stages, by default on the current stream of the first array's library."""
        values = []
        kept: list[Any] = []
        for name, value in arguments.items():
            if library_of(value) == "numpy":
                values.append(_plain_value(name, value, kept))
                continue
            values.append(self._array_value(name, value))
            if stream is None:
                stream = _current_stream(value)
        _check(_library().tutti_kernel_launch(self._handle, _stream_handle(stream), *_value_list(values)))

    def _array_value(self, name: str, array: Any) -> _Value:
        if library_of(array) == "torch":
            address, ordinal = array.data_ptr(), array.device.index if array.is_cuda else None
            is_dense = array.is_contiguous() and not array.is_conj() and not array.is_neg()
        else:
            address, ordinal, is_dense = array.data.ptr, array.device.id, array.flags.c_contiguous
        if ordinal != self.choice.ordinal:
            raise InputError(f"'{name}' is on {array.device}, but the kernel is on GPU {self.choice.ordinal}")
        if not is_dense:
            raise InputError(f"'{name}' is a view whose elements do not lie in C order; give a copy")
        if array.nbytes != (needed := self.bytes(name)):
            raise InputError(f"'{name}' has {array.nbytes} bytes, but the kernel was created for {needed}")
        type_name = str(array.dtype).removeprefix("torch.").removesuffix("fn")
        return _Value(name.encode(), _ARRAY, address, array.nbytes, type_name.encode())


class Bundle:
    """What `tutti export --format bundle` wrote: a file's path, or its bytes."""

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        library = _library()
        self._handle = _Pointer()
        place = ctypes.byref(self._handle)
        if isinstance(source, bytes):
            _check(library.tutti_bundle_from_memory(source, ctypes.c_size_t(len(source)), place))
        else:
            _check(library.tutti_bundle_open(os.fsencode(source), place))
        weakref.finalize(self, library.tutti_bundle_close, self._handle)
        notices: list[bytes] = []
        self._notices = notices
        self._listener = ctypes.CFUNCTYPE(None, ctypes.c_char_p, _Pointer)(
            lambda text, _: notices.append(text)
        )
        library.tutti_bundle_on_notice(self._handle, self._listener, None)

    def kernel(self, backend: str = "cuda", stream: Any = None, /, **constants: Any) -> Kernel:
        """Chooses and loads a winner, on the device of the stream or else on the current one."""
        kept: list[Any] = []
        values = _value_list([_plain_value(name, value, kept) for name, value in constants.items()])
        handle = _Pointer()
        create = _library().tutti_kernel_create
        _check(create(self._handle, backend.encode(), _stream_handle(stream), *values, ctypes.byref(handle)))
        kernel = Kernel(handle)
        while self._notices:
            warn(_decoded(self._notices.pop(0)))
        return kernel
