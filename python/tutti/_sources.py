"""Code that is given as text or as a path."""

from __future__ import annotations

import os
import re
from pathlib import Path

EXTENSIONS = {"cuda": ".cu", "cuda_host": ".cu", "opencl": ".cl", "c": ".c", "cpp": ".cpp", "fortran": ".f90"}
EXTENSIONS |= {"hip": ".hip", "triton": ".py"}

# The first that a text matches is its language.
SIGNS = {
    "triton": r"(?m)^\s*@(\w+\.)?jit\b",
    "hip": r'#\s*include\s*[<"]hip/',
    "cuda": r"\b__global__\b",
    "opencl": r"\b__kernel\b|\bkernel\s+void\b",
    "fortran": r"(?im)^\s*end\s+(subroutine|function|module)\b",
    "cpp": r'extern\s*"C"|\b(template|namespace|constexpr|class|auto)\b|::|#\s*include\s*<\w+>',
    "c": "",
}


def language_of(text: str) -> str:
    code = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", " ", text)
    return next(language for language, sign in SIGNS.items() if re.search(sign, code))


def is_code(source: object) -> bool:
    """Rather than a path."""
    return isinstance(source, str) and any(sign in source for sign in "\n{;")


def path_in_job(path: str | os.PathLike[str]) -> str | None:
    """Relative to the current folder, or None if it lies outside."""
    relative = Path(os.path.relpath(path))
    return None if ".." in relative.parts else str(relative)
