"""The interface of Kernel Tuner 1.5.0 on tutti's engine. docs/from-kernel-tuner.md lists what differs."""

from . import _missing, accuracy, file_utils, kernelbuilder, observers, strategies, util
from ._missing import Unsupported, UnsupportedImport
from .interface import run_kernel, tune_kernel, tune_kernel_T1

__version__ = "1.5.0"

__all__ = [
    "Unsupported",
    "UnsupportedImport",
    "accuracy",
    "file_utils",
    "kernelbuilder",
    "observers",
    "run_kernel",
    "strategies",
    "tune_kernel",
    "tune_kernel_T1",
    "util",
]

__getattr__ = _missing.refuse_names_in("")
_missing.refuse_imports()
