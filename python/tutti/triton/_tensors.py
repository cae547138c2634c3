"""A call's tensors as the arrays of a job. Tensors that overlap share one, so they still overlap."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._arrays import Array, bytes_of, dtype_named, to_numpy
from .._errors import InputError

# A tensor keeps its place within a cache line, and so the alignment that Triton specialises on.
LINE_BYTES = 128


def is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def is_tensor(value: Any) -> bool:
    return hasattr(value, "data_ptr")


def type_name(tensor: Any) -> str:
    return str(tensor.dtype).rpartition(".")[2]


def tensors_in(value: Any) -> Iterator[Any]:
    if is_descriptor(value):
        yield value.base
    elif is_tensor(value):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from tensors_in(part)


def with_tensors(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a descriptor or a tuple, around other tensors."""
    if isinstance(value, tuple):
        parts = [with_tensors(part, change) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if is_descriptor(value) or _is_reinterpreted(value):
        value = copy.copy(value)
        value.base = with_tensors(value.base, change)
        if is_descriptor(value):
            value.block_shape = list(value.block_shape)
        return value
    return change(value) if is_tensor(value) else value


def _is_reinterpreted(value: Any) -> bool:
    return type(value).__name__ == "TensorWrapper"


def _plain(tensor: Any) -> Any:
    return tensor.base if _is_reinterpreted(tensor) else tensor


def _span(tensor: Any) -> Any:
    """From its first element to its last, with whatever lies between."""
    tensor = _plain(tensor).detach()
    reach = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.as_strided((0 if 0 in tensor.shape else reach,), (1,))


@dataclass
class Region:
    """Addresses that one or more tensors cover."""

    start: int
    end: int
    users: list[tuple[str, Any]] = field(default_factory=list)  # Each tensor, with its argument's name.
    name: str = ""
    dtype: str = ""


class Memory:
    def __init__(self, named: dict[str, Any], written: set[str]) -> None:
        self.regions: list[Region] = []
        self._addresses: dict[int, int] = {}  # Those that copies stand for.
        users = [(name, tensor) for name, value in named.items() for tensor in tensors_in(value)]
        for name, tensor in sorted(users, key=lambda user: int(user[1].data_ptr())):
            if not hasattr(_plain(tensor), "as_strided"):
                raise InputError(f"'{name}' is a {type(tensor).__name__}, and tuning needs a PyTorch tensor")
            start, span = tensor.data_ptr(), _span(tensor)
            if not self.regions or start >= self.regions[-1].end:
                self.regions.append(Region(start - start % LINE_BYTES, start))
            region = self.regions[-1]
            region.end = max(region.end, start + max(span.shape[0], 1) * span.element_size())
            region.users.append((name, tensor))
        for region in self.regions:
            # It is compared as what is written to it.
            name, tensor = max(region.users, key=lambda user: user[0] in written)
            region.dtype = type_name(_plain(tensor))
            is_shared = any(other.name == name for other in self.regions)
            region.name = f"{name}_{self.regions.index(region)}" if is_shared else name

    def copies(self, named: dict[str, Any]) -> dict[str, Any]:
        """The arguments with tensors that may be changed."""

        def copy_of(tensor: Any) -> Any:
            twin = _span(tensor).clone().as_strided(tuple(tensor.shape), tuple(tensor.stride()))
            self._addresses[id(twin)] = tensor.data_ptr()
            return twin

        return {name: with_tensors(value, copy_of) for name, value in named.items()}

    def place_of(self, tensor: Any) -> tuple[Region, int]:
        """Of a tensor or a copy of one. The offset is in bytes."""
        address = self._addresses.get(id(_plain(tensor)), tensor.data_ptr())
        for region in self.regions:
            if any(user.data_ptr() == address for _, user in region.users):
                return region, address - region.start
        raise InputError("a hook or a heuristic made a new tensor, and tutti can only pass those of the call")

    def contents(self, region: Region, copies: dict[str, Any]) -> Array:
        """With whatever has been changed in those copies."""
        dtype = dtype_named(region.dtype)
        array = np.zeros(-(-(region.end - region.start) // dtype.itemsize), dtype)
        memory = bytes_of(array)
        for _, tensor in region.users:
            given = bytes_of(to_numpy(_span(tensor)))
            memory[self.place_of(tensor)[1] :][: len(given)] = given
        before = memory.copy() if copies else memory
        for twin in (it for value in copies.values() for it in tensors_in(value)):
            home, offset = self.place_of(twin)
            if home is region:
                now = bytes_of(to_numpy(_span(twin)))
                np.copyto(memory[offset:][: len(now)], now, where=now != before[offset:][: len(now)])
        return array
