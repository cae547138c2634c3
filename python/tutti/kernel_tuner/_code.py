"""`kernel_source`, `lang` and `compiler`."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .. import _arrays, _sources
from .._errors import InputError
from ._missing import Unsupported
from ._parameters import Parameters

CUDA_BACKENDS = ("cuda", "cupy", "nvcuda", "pycuda")
COMPILER_VARIABLES = {"cpp": "CXX", "cuda_host": "CUDACXX", "fortran": "FC"}

FORTRAN_KINDS = {
    "int8": "integer(c_int8_t)",
    "int16": "integer(c_int16_t)",
    "int32": "integer(c_int32_t)",
    "int64": "integer(c_int64_t)",
    "float32": "real(c_float)",
    "float64": "real(c_double)",
    "bool": "logical(c_bool)",
}

# The engine calls only bind(C) procedures, and Kernel Tuner calls any as if it were one.
FORTRAN_ENTRY = """
function tutti_entry({names}) bind(C) result(tutti_time)
    use iso_c_binding
    {finds_function}
    {declarations}
    real(c_float) :: tutti_time
    abstract interface
        function tutti_form({names}) result(tutti_time)
            use iso_c_binding
            {declarations}
            real(c_float) :: tutti_time
        end function
    end interface
    procedure(tutti_form), pointer :: tutti_call
    call c_f_procpointer(c_funloc({function}), tutti_call)
    tutti_time = tutti_call({names})
end function
"""


class Code:
    def __init__(self, source: Any, lang: str | None, compiler: str | None, parameters: Parameters) -> None:
        if isinstance(source, list | tuple):
            source, *included = source
            if any(callable(it) or _sources.is_code(it) for it in included):
                raise Unsupported(
                    "code in the rest of a kernel_source list", "name files that the first includes"
                )
        self.source = source
        self.compiler = compiler
        if callable(source):
            self.source = lambda _values: source(parameters.original(_values))
            self.text = self.source(parameters.space.sample(1)[0])
        else:
            self.text = source if _sources.is_code(source) else Path(source).read_text(errors="replace")
        self.language = self._language((lang or "").lower())
        self.is_host = self.language in COMPILER_VARIABLES

    def _language(self, lang: str) -> str:
        seen = _sources.language_of(self.text)
        if lang == "hip":
            return "hip"
        # Kernel Tuner takes no source for HIP unless it is told to.
        if seen == "hip":
            seen = "cuda" if "__global__" in self.text else "cpp"
        if lang in CUDA_BACKENDS or (not lang and seen == "cuda"):
            return "cuda"
        if lang == "opencl" or (not lang and seen == "opencl"):
            return "opencl"
        if lang == "julia":
            raise Unsupported("lang='julia'", "the languages are CUDA, HIP, OpenCL, C, C++ and Fortran")
        if lang not in ("", "c", "fortran"):
            raise InputError(
                f"unknown lang '{lang}': there are CUDA, CuPy, nvcuda, HIP, OpenCL, C and Fortran"
            )
        if "fortran" in (lang, seen):
            return "fortran"
        uses_cuda = seen == "cuda" or re.search(r"#\s*include\s*<cuda|<<<", self.text)
        return "cuda_host" if Path(self.compiler or "nvcc" * bool(uses_cuda)).name == "nvcc" else "cpp"

    def entry(self, function: str, arguments: Sequence[Any]) -> tuple[Any, str]:
        """The source and the function that the job names."""
        if self.language != "fortran":
            return self.source, function
        wrapper = self._fortran_entry(function, arguments)
        if callable(self.source):
            return (lambda _values: self.source(_values) + wrapper), "tutti_entry"
        return self.text + wrapper, "tutti_entry"

    def implied_options(self) -> list[str]:
        uses_openmp = self.is_host and re.search(r"(?i)#\s*include\s*<omp\.h>|\buse\s+omp_lib\b", self.text)
        if not uses_openmp:
            return []
        return ["-Xcompiler", "-fopenmp"] if self.language == "cuda_host" else ["-fopenmp"]

    @contextlib.contextmanager
    def compiler_chosen(self) -> Iterator[None]:
        variable = COMPILER_VARIABLES.get(self.language)
        if variable is None or self.compiler is None:
            yield
            return
        before = os.environ.get(variable)
        os.environ[variable] = self.compiler
        try:
            yield
        finally:
            del os.environ[variable]
            os.environ.update({} if before is None else {variable: before})

    def _fortran_entry(self, function: str, arguments: Sequence[Any]) -> str:
        declarations = []
        for k, value in enumerate(arguments):
            array = _arrays.as_argument(f"arg{k}", value)
            kind = "type(c_ptr)" if array.ndim > 0 else FORTRAN_KINDS.get(array.dtype.name.removeprefix("u"))
            if kind is None:
                raise Unsupported(f"a Fortran scalar of {array.dtype}", "pass it as an array of one element")
            declarations.append(f"{kind}, value :: tutti_{k}")
        definition = re.search(rf"(?i)\bfunction\s+{re.escape(function)}\b", self.text)
        before = self.text[: definition.start()] if definition else ""
        marks = re.findall(r"(?im)^\s*(end\s*)?module\b[ \t]*(?!procedure\b)(\w*)", before)
        is_in_module = marks and not marks[-1][0]
        return FORTRAN_ENTRY.format(
            names=", ".join(f"tutti_{k}" for k in range(len(arguments))),
            declarations="\n    ".join(declarations),
            finds_function=f"use {marks[-1][1]}, only: {function}"
            if is_in_module
            else f"real(c_float), external :: {function}",
            function=function,
        )
