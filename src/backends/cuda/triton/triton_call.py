"""A job's launch as the call that Triton would see, and the arguments that Triton would then pass."""

import ast
import inspect
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import triton.language as tl
from triton.backends.nvidia import driver as nvidia
from triton.backends.nvidia.compiler import CUDAOptions
from triton.runtime.autotuner import Heuristics
from triton.runtime.jit import JITFunction
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_modules import Module, SourceError

# A made-up address holds the argument's place in the launch above these bits.
OFFSET_BITS = 44

RESERVED_KEYWORDS = ("device", "device_type", "stream", "grid", "warmup")

NUMBER_TYPES = {"i1": "bool", "u1": "bool", "bf16": "bfloat16"} | {
    f"{short}{bits}": f"{name}{bits}"
    for short, name in (("i", "int"), ("u", "uint"), ("fp", "float"))
    for bits in (8, 16, 32, 64)
}


class Dtype(str):
    @property
    def itemsize(self) -> int:
        return next((bits // 8 for bits in (16, 32, 64) if self.endswith(str(bits))), 1)

    @property
    def is_floating_point(self) -> bool:
        return "float" in self


def dtype_named(name: str) -> Any:
    """PyTorch's if the kernel's file needs PyTorch, since a heuristic may compare with those."""
    name = "float8_e4m3fn" if name == "float8_e4m3" else name
    return getattr(sys.modules.get("torch"), name, Dtype(name))


@dataclass(frozen=True)
class Tensor:
    """What heuristics, options and Triton itself may ask of an array."""

    address: int
    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def data_ptr(self) -> int:
        return self.address

    def size(self, axis: int | None = None) -> Any:
        return self.shape if axis is None else self.shape[axis]

    def stride(self, axis: int | None = None) -> Any:
        return self.strides if axis is None else self.strides[axis]

    def numel(self) -> int:
        return math.prod(self.shape)

    def dim(self) -> int:
        return len(self.shape)

    ndim = property(dim)

    def element_size(self) -> int:
        return int(self.dtype.itemsize)

    def is_contiguous(self) -> bool:
        return self.strides == dense_strides(self.shape)

    def at(self, byte_offset: int, dtype: str = "") -> "Tensor":
        return replace(self, address=self.address + byte_offset, dtype=dtype_named(dtype) or self.dtype)


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def value_of(slot: int, argument: dict[str, Any]) -> Any:
    if "shape" not in argument:
        return argument["value"]
    shape = tuple(argument["shape"])
    return Tensor((slot + 1) << OFFSET_BITS, dtype_named(argument["type"]), shape, dense_strides(shape))


class Call:
    """Arguments go in order to the kernel's parameters that are no constexpr, and all else by name."""

    def __init__(self, module: Module, function: str, job: dict[str, Any], arguments: list[Any]) -> None:
        self.arguments = arguments
        self.kernel: Any = getattr(module.object, function)
        heuristics = []
        while not isinstance(self.kernel, JITFunction):
            if isinstance(self.kernel, Heuristics):
                heuristics += self.kernel.values.items()
            if not hasattr(self.kernel, "fn"):
                raise SourceError(f"{module.path}:1: error: '{function}' has no @triton.jit")
            self.kernel = self.kernel.fn
        self.place = f"{self.kernel.fn.__code__.co_filename}:{self.kernel.fn.__code__.co_firstlineno}"
        self.keywords: dict[str, Any] = {}
        self.slots: dict[str, int] = {}  # Of the scalars that are passed as they are.
        taken_by_options = self.add_options(module, job)
        free = [slot for slot, it in enumerate(arguments) if it["name"] not in taken_by_options]
        self.add_arguments(free, {name for name, _ in heuristics})
        for name, value in job["values"].items():
            if self.takes(name):
                self.keywords.setdefault(name, value)
        if self.keywords.get("maxnreg") == 0:
            del self.keywords["maxnreg"]
        for name, heuristic in heuristics:
            self.keywords[name] = heuristic(dict(self.keywords))
            self.slots.pop(name, None)
        self.require_all()

    def refuse(self, cause: str) -> SourceError:
        return SourceError(f"{self.place}: error: {self.kernel.__name__} {cause}")

    def takes(self, name: str) -> bool:
        return name in self.kernel.arg_names or name in CUDAOptions.__dataclass_fields__

    def add_options(self, module: Module, job: dict[str, Any]) -> set[str]:
        """Returns the arrays that they name."""
        arrays = {it["name"]: value_of(slot, it) for slot, it in enumerate(self.arguments) if "shape" in it}
        given = {"true": True, "false": False, "inf": math.inf, "nan": math.nan} | job["values"] | arrays
        named = set()
        for option in job["options"]:
            name, _, text = (part.strip() for part in option.partition("="))
            if not text or not name.isidentifier():
                raise self.refuse(f"takes options of the form NAME=VALUE, not '{option}'")
            if not self.takes(name):
                continue
            try:
                tree = ast.parse(text, mode="eval")
                names = {it.id for it in ast.walk(tree) if isinstance(it, ast.Name)}
                if names - given.keys():
                    module.need_all(tree)
                known = {"tl": tl, "TensorDescriptor": TensorDescriptor} | vars(module.object) | given
                self.keywords[name] = eval(text, known)
            except Exception as error:
                raise self.refuse(f"cannot take '{option}': {type(error).__name__}: {error}") from None
            named |= names
        return named & arrays.keys()

    def add_arguments(self, free: list[int], computed: set[str]) -> None:
        constexprs = [it.name for it in self.kernel.params if it.is_constexpr]
        places = [it for it in self.kernel.arg_names if it not in {*constexprs, *self.keywords}]
        if len(free) < len(places):
            places = [name for name in places if name not in computed]
        names = [self.arguments[slot]["name"] for slot in free]
        for name in names:
            if name in constexprs:
                raise self.refuse(f"takes '{name}' as a constexpr: move it from the arguments to [constants]")
        is_one_left_out = any(name in names for name in places[len(free) :])
        if len(free) > len(places) or is_one_left_out:
            raise self.refuse(f"takes ({', '.join(places)}), but the job passes ({', '.join(names)})")
        self.slots = dict(zip(places, free, strict=False))
        self.keywords |= {name: value_of(slot, self.arguments[slot]) for name, slot in self.slots.items()}

    def default_of(self, name: str) -> Any:
        return self.kernel.signature.parameters[name].default

    def require_all(self) -> None:
        for name in self.kernel.arg_names:
            if name not in self.keywords and self.default_of(name) is inspect.Parameter.empty:
                raise self.refuse(f"takes '{name}', which is no argument, parameter or constant of the job")

    def compile(self) -> Any:
        """With keywords where Triton allows them: a constexpr named num_stages is then an option too."""
        names = self.kernel.arg_names
        count = max((k + 1 for k, name in enumerate(names) if name in RESERVED_KEYWORDS), default=0)
        keywords = dict(self.keywords)
        ordered = [keywords.pop(name, self.default_of(name)) for name in names[:count]]
        return self.kernel.run(*ordered, grid=None, warmup=True, **keywords)

    def passed(self, compiled: Any) -> Iterator[str]:
        """A line for each of the machine code's arguments, without the two scratch pointers."""
        descriptors = iter(getattr(compiled.metadata, "tensordesc_meta", None) or ())
        for name, kind in compiled.src.signature.items():
            slot = self.slots.get(name)
            if slot is not None and kind in NUMBER_TYPES and "value" in self.arguments[slot]:
                yield f"scalar {slot} {self.arguments[slot]['type']} {NUMBER_TYPES[kind]}"
            else:
                yield from self.lines_for(kind, self.keywords.get(name, self.default_of(name)), descriptors)

    def lines_for(self, kind: Any, value: Any, descriptors: Iterator[Any]) -> Iterator[str]:
        if isinstance(kind, tuple):
            for inner_kind, inner in zip(kind, value, strict=True):
                yield from self.lines_for(inner_kind, inner, descriptors)
        elif kind.startswith("tensordesc"):
            yield from self.descriptor_lines(value, next(descriptors, None))
        elif kind.startswith("*") and isinstance(value, Tensor):
            yield f"pointer {place_of(value.address)}"
        elif kind in NUMBER_TYPES:
            number = float(value) if "float" in NUMBER_TYPES[kind] else (int(value) + 2**63) % 2**64 - 2**63
            yield f"number {NUMBER_TYPES[kind]} {number}"
        elif kind != "constexpr":
            raise self.refuse(f"takes {kind}, which tutti cannot pass as {value!r}")

    def descriptor_lines(self, descriptor: Any, layout: Any) -> Iterator[str]:
        """Triton's own launcher takes it apart, with TensorMaps in the driver's place."""
        extra = len(inspect.signature(nvidia.make_tensordesc_arg).parameters) - 2
        first, *numbers = nvidia.make_tensordesc_arg(descriptor, layout, *[None] * extra)
        yield f"pointer {place_of(first.address)}" if layout is None else first
        rank = len(descriptor.shape)
        # Without the hardware, the shape and the strides come twice, with flags between them.
        kinds = ["i64"] * 2 * rank + ["i1"] * (len(numbers) - 4 * rank) if layout is None else []
        for kind, number in zip(kinds + ["i32"] * rank + ["i64"] * rank, numbers, strict=True):
            yield from self.lines_for(kind, number, iter(()))


def place_of(address: int) -> str:
    return f"{(address >> OFFSET_BITS) - 1} {address % (1 << OFFSET_BITS)}"


class TensorMaps:
    """Writes down what the driver is asked to encode, innermost axis first."""

    def fill_tma_descriptor(self, *given: Any) -> str:
        address, swizzle, element_bytes, element_type, box, shape, strides, pads_with_nan = given
        axes = [f"{it[0]} {it[1] * element_bytes} {it[2]}" for it in zip(shape, strides, box, strict=True)]
        head = f"map {place_of(address)} {element_type} {swizzle} {pads_with_nan} {len(axes)}"
        return " ".join([head, *reversed(axes)])

    fill_tma_descriptor_tiled = fill_tma_descriptor
