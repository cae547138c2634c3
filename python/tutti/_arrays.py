"""A kernel's arguments: from NumPy, CuPy and PyTorch to the keys of a job."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import InputError
from ._numpy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"


@dataclass(frozen=True)
class Argument:
    """An array or scalar with further keys of the job file's [[arguments]]."""

    value: Any
    keys: dict[str, Any] = field(default_factory=dict)


def argument(value: Any, **keys: Any) -> Argument:
    """An argument with any keys of the job file, such as `memory="constant"` or `access="scratch"`."""
    return Argument(value, keys)


def output(like: Any, **keys: Any) -> Argument:
    """An array that the kernel only writes, with the type and shape of `like`. `expect` gives its values."""
    return Argument(like, {"access": "write", **keys})


def in_out(array: Any, **keys: Any) -> Argument:
    """An array that the kernel reads and changes. Every launch starts from these contents."""
    return Argument(array, {"access": "read_write", **keys})


def library_of(value: Any) -> str:
    """ "torch", "cupy", or "numpy" for all else, found without importing either."""
    modules = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    return next((name for name in ("torch", "cupy") if name in modules), "numpy")


def dtype_named(name: str) -> np.dtype[Any]:
    if not name.startswith(("bfloat", "float8")):
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, "float8_e4m3fn" if name == "float8_e4m3" else name))


def to_numpy(value: Any) -> Array:
    """In C order and this machine's byte order. It is a copy only if it has to be."""
    library = library_of(value)
    if library == "torch":
        import torch

        tensor = value.detach().cpu().resolve_conj().resolve_neg().contiguous()
        dtype = dtype_named(str(tensor.dtype).removeprefix("torch."))
        return np.asarray(tensor.reshape(-1).view(torch.uint8).numpy().view(dtype).reshape(tensor.shape))
    array = np.asarray(value.get() if library == "cupy" else value)
    return np.asarray(array, dtype=array.dtype.newbyteorder("="), order="C")


def copy_of(value: Any) -> Any:
    """In the array's own library."""
    return value.detach().clone() if library_of(value) == "torch" else value.copy()


def bytes_of(array: Array) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def plain(value: Any) -> Any:
    """As the lists, dicts, numbers and text that a job is made of."""
    if "numpy" in sys.modules and isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(element) for element in value]
    return value.__fspath__() if hasattr(value, "__fspath__") else value


def as_argument(name: str, value: Any) -> Array:
    """An array, or one without axes for a scalar."""
    if type(value) is int and -(2**31) <= value < 2**31:
        return np.asarray(value, np.int32)
    if isinstance(value, list | tuple | str) or value is None:
        raise InputError(
            f"'{name}' is {type(value).__name__}: give a NumPy, CuPy or PyTorch array, or a number"
        )
    array = to_numpy(value)
    if array.dtype.hasobject or array.dtype.kind in "SUMm":
        raise InputError(f"'{name}' holds {array.dtype}, which no kernel can take")
    if array.ndim == 0 and array.dtype == np.uint64 and int(array) >= 2**63:
        return array.view(np.int64)  # A job's integers are signed, and the kernel gets the same bits.
    return array


def scalar_value(scalar: Any) -> Any:
    """As the `value` of an argument."""
    if scalar.dtype.names:
        return {name: scalar_value(scalar[name]) for name in scalar.dtype.names}
    if scalar.ndim > 0:
        return [scalar_value(element) for element in scalar]
    if scalar.dtype.kind == "c":
        return {"real": scalar_value(scalar.real), "imag": scalar_value(scalar.imag)}
    if scalar.dtype.kind in "iub":
        return int(scalar)
    return repr(float(scalar))


class Structs:
    """Names the types of a job's arrays, and collects its [types] for those with fields."""

    def __init__(self) -> None:
        self.types: dict[str, dict[str, Any]] = {}

    def name_of(self, dtype: np.dtype[Any], owner: str) -> str:
        if dtype.names is None:
            return dtype.name
        as_in_c = np.dtype([(name, dtype[name]) for name in dtype.names], align=True)
        if (as_in_c.fields, as_in_c.itemsize) != (dtype.fields, dtype.itemsize):
            raise InputError(
                f"the fields of '{owner}' do not lie as in a C struct: make its dtype with align=True"
            )
        members: dict[str, Any] = {}
        for name in dtype.names:
            member = self.name_of(dtype[name].base, f"{owner}_{name}")
            members[name] = {"type": member, "size": list(dtype[name].shape)} if dtype[name].shape else member
        self.types[f"{owner}_type"] = members
        return f"{owner}_type"


def output_from(contents: bytearray, shape: list[int], dtype: np.dtype[Any]) -> Array:
    if dtype.names is None:
        return np.frombuffer(contents, dtype).reshape(shape)
    return np.frombuffer(contents, _as_record(dtype)).reshape(shape[:-1]).astype(dtype)


def _as_record(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """How the engine returns a struct: without padding, and with float32 for the floats that NumPy lacks."""
    if dtype.names is None:
        return np.dtype(np.float32) if dtype.name.startswith(("bfloat", "float8")) else dtype
    return np.dtype([(name, _as_record(dtype[name].base), dtype[name].shape) for name in dtype.names])


def expected_values(name: str, values: Any, like: Array) -> Array:
    """With the type of the output, since NumPy often computes in a wider one."""
    array = to_numpy(values)
    if array.size != like.size or (array.ndim == like.ndim and array.shape != like.shape):
        raise InputError(f"the expected values of '{name}' have the shape {array.shape}, not {like.shape}")
    converted = array.astype(like.dtype, copy=False)
    if like.dtype.kind in "iub" and converted is not array and not np.array_equal(converted, array):
        raise InputError(
            f"the expected values of '{name}' are {array.dtype}, and do not fit its {like.dtype}"
        )
    return converted
