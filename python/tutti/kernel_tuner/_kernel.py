"""A kernel as Kernel Tuner describes it, and the job that comes of it."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._arrays import Argument, Array, as_argument, plain
from .._errors import InputError
from .._functions import Function, digest_of, name_of
from .._job import Job, JobKeys
from ._code import Code
from ._missing import Unsupported
from ._parameters import Parameters, escaped
from .accuracy import Tunable

# Job keys that the flags of `python -m tutti.kernel_tuner` set.
RUNNER_SETTINGS: dict[str, Any] = {}

AXES = "xyz"
DEFAULT_BLOCK = (256, 1, 1)
# That of numpy.allclose.
RELATIVE_TOLERANCE = 1e-5
# A script that gives no answer expects no verification.
UNSAID = ("Not verified:",)


@dataclass
class Check:
    """How outputs are looked at: compared with `answer`, shown to `verify`, only returned, or not at all."""

    answer: Sequence[Any] | None = None
    atol: float = 1e-6
    verify: Function | None = None
    only_returned: bool = False

    def is_output(self, position: int) -> bool:
        if self.answer is None:
            return self.verify is not None or self.only_returned
        return self.answer[position] is not None

    @property
    def is_enabled(self) -> bool:
        has_answer = any(it is not None for it in self.answer or ())
        return self.verify is not None or (has_answer and not self.only_returned)


@dataclass
class Kernel:
    name: str
    code: Code
    problem_size: Any
    arguments: Sequence[Any]
    grid_div: Sequence[Any]
    block_size_names: Sequence[str] | None
    smem_args: Mapping[str, Any] | None
    cmem_args: Mapping[str, Any] | None
    texmem_args: Mapping[str, Any] | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None

    def __post_init__(self) -> None:
        if self.texmem_args:
            raise Unsupported(
                "texmem_args, for the texture references that CUDA 12 removed,",
                "take a texture object, and pass tutti.argument(array, memory='texture') among the arguments",
            )
        for key, value in (("cmem_args", self.cmem_args), ("smem_args", self.smem_args)):
            if value and self.code.language not in ("cuda", "hip"):
                raise Unsupported(f"{key} outside CUDA and HIP", "pass the memory as an argument")
        for key in self.smem_args or {}:
            if key != "size":
                raise Unsupported(f"'{key}' in smem_args", "there is only 'size'")

    def tunable_keys(self) -> list[str]:
        return list(dict.fromkeys(it.param_key for it in self.arguments if isinstance(it, Tunable)))

    def job(self, parameters: Parameters, check: Check) -> Job:
        """Each Tunable's parameter must have one value."""
        pinned = parameters.original({name: values[0] for name, values in parameters.space.values.items()})
        values = [
            it.select_for_configuration(pinned) if isinstance(it, Tunable) else it for it in self.arguments
        ]
        if check.answer is not None and len(check.answer) != len(values):
            raise TypeError(f"answer has {len(check.answer)} entries, but there are {len(values)} arguments")
        arguments = {f"arg{k}": self._argument(k, value, check) for k, value in enumerate(values)}
        for k, (symbol, value) in enumerate((self.cmem_args or {}).items()):
            array = np.atleast_1d(as_argument(symbol, value))
            arguments[f"constant{k}"] = Argument(array, {"memory": "constant", "symbol": symbol})
        name = escaped(self.name) if self.defines is None else self._instantiated(parameters)
        source, function = self.code.entry(name, values)
        keys = self._keys(parameters, check)
        job = Job(source, function, arguments, parameters.space.values, **keys)
        job._unsaid = UNSAID
        if check.verify is not None:
            _add_verify_function(job, check, arguments)
        return job

    def _argument(self, position: int, value: Any, check: Check) -> Argument:
        if isinstance(value, Argument):
            return value
        array = as_argument(f"arg{position}", value)
        if array.ndim == 0:
            return Argument(array)
        # Kernel Tuner lets a kernel take an array as any type, and write to any array.
        keys: dict[str, Any] = {"reinterpret": True}
        if not check.is_output(position):
            return Argument(array, keys | ({"access": "scratch"} if check.is_enabled else {}))
        if check.is_enabled and check.verify is None and check.answer is not None:
            keys |= {"expect": check.answer[position], "rtol": RELATIVE_TOLERANCE, "atol": check.atol}
        return Argument(array, keys | {"access": "read_write"})

    def _keys(self, parameters: Parameters, check: Check) -> JobKeys:
        settings: dict[str, Any] = {"kernel.kernel_tuner_macros": self.defines is None, **RUNNER_SETTINGS}
        settings["measure.profile"] = "off"  # Its results have no place for one.
        settings |= {"verify.reference": "none"} if check.is_enabled else {"verify.enabled": False}
        options = [escaped(option) for option in self.compiler_options or ()] + self.code.implied_options()
        keys: JobKeys = {"language": self.code.language, "restrictions": parameters.space.restrictions}
        if self.defines is not None:
            settings["kernel.parameters_as"] = "none"
            options += [f"-D{name}={_definition(value, parameters)}" for name, value in self.defines.items()]
        if self.code.is_host:
            settings["kernel.returns_time"] = True
            options += self._host_macros(parameters) if self.defines is None else []
        else:
            keys["problem_size"], keys["grid_div"] = self._grid(parameters)
            keys["block"] = self._block(parameters)
        if self.smem_args:
            keys["shared_memory"] = _expression(self.smem_args["size"], parameters)
        keys["options"], keys["settings"] = options, settings
        return keys

    def _instantiated(self, parameters: Parameters) -> str:
        name, bracket, template_arguments = self.name.partition("<")
        return name + bracket + parameters.template(template_arguments)

    def _block_names(self) -> list[str]:
        given = list(self.block_size_names or ())
        if len(given) > len(AXES):
            raise InputError("block_size_names takes at most three names")
        return given + [f"block_size_{axis}" for axis in AXES[len(given) :]]

    def _block(self, parameters: Parameters) -> list[Any]:
        pairs = zip(self._block_names(), DEFAULT_BLOCK, strict=True)
        return [name if name in parameters.given else default for name, default in pairs]

    def _grid(self, parameters: Parameters) -> tuple[list[Any], list[Any]]:
        size = self.problem_size
        sizes = parameters.space.axes(parameters.taking_dict(size) if callable(size) else size)
        divisors = []
        for axis, (name, given) in enumerate(zip(self._block_names(), self.grid_div, strict=True)):
            if given is None:
                given = [name] if name in parameters.given else []
            factors = given if isinstance(given, list | tuple) else [given]
            divisors.append(" * ".join(f"({_expression(it, parameters)})" for it in factors) or "1")
            # A divisor may have a fraction here, but not in a job.
            if axis < len(sizes) and ("/" in divisors[axis] or "." in divisors[axis]):
                sizes[axis], divisors[axis] = f"ceil(({sizes[axis]}) / ({divisors[axis]}))", "1"
        return sizes, divisors[: len(sizes)]

    def _host_macros(self, parameters: Parameters) -> list[str]:
        """For host code that launches a kernel itself."""
        macros = {
            f"block_size_{axis}": size for axis, size in zip(AXES, self._block(parameters), strict=True)
        }
        if "grid_size_" in self.code.text:
            blocks = [
                f"ceil(({size}) / ({divisor}))" for size, divisor in zip(*self._grid(parameters), strict=True)
            ]
            macros |= {f"grid_size_{axis}": count for axis, count in zip(AXES, [*blocks, 1, 1], strict=False)}
        wanted = [name for name in macros if name in self.code.text and name not in parameters.given]
        return [f"-D{name}={{{macros[name]}}}" for name in wanted]


def _expression(value: Any, parameters: Parameters) -> Any:
    return parameters.space.expression(parameters.taking_dict(value) if callable(value) else value)


def _definition(value: Any, parameters: Parameters) -> str:
    return (
        f"{{{_expression(value, parameters)}}}" if callable(value) else parameters.template(str(plain(value)))
    )


def _add_verify_function(job: Job, check: Check, arguments: dict[str, Argument]) -> None:
    verify = check.verify
    assert verify is not None
    outputs = {name: it.value for name, it in arguments.items() if it.keys.get("access") == "read_write"}
    takes = inspect.signature(verify).parameters
    tolerance = {"atol": check.atol} if "atol" in takes else {}
    positions = [name for name in arguments if name.startswith("arg")]

    def accepts(arrays: dict[str, Array]) -> bool:
        try:
            with np.errstate(all="ignore"):
                return bool(verify(check.answer, [arrays.get(name) for name in positions], **tolerance))
        except AssertionError:
            return False

    key = digest_of(verify, tuple(check.answer or ()), check.atol)
    job._add_verifier(f"the verify function {name_of(verify)}", key, accepts, outputs, list(arguments))


def chosen_devices(language: str, device: Any, platform: Any, parallel: Any = None) -> list[str]:
    """The backend, platform and device for the engine."""
    if language == "opencl" and not isinstance(platform, str) and platform != 0:
        raise Unsupported(
            f"platform={platform}", "give a part of the platform's name, which `tutti devices` shows"
        )
    shares_out = parallel or (device == 0 and _core.is_one_of_several_ranks())
    has_choice = language in ("cuda", "hip", "opencl") and not shares_out and device is not None
    return ["", platform if isinstance(platform, str) else "", str(device) if has_choice else ""]
