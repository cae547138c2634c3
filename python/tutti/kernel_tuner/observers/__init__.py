from .._missing import refuse_names_in
from . import nvml, observer, register
from .observer import BenchmarkObserver, OutputObserver

__all__ = ["BenchmarkObserver", "OutputObserver", "nvml", "observer", "register"]

__getattr__ = refuse_names_in("observers")
