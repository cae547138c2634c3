from __future__ import annotations

from collections.abc import Sequence

from .._missing import ALTERNATIVES, Unsupported, refuse_names_in
from .observer import ColumnObserver

COLUMNS = {
    "nvml_energy": "energy_j",
    "nvml_power": "power_w",
    "core_freq": "clock_mhz",
    "mem_freq": "memory_clock_mhz",
    "temperature": "temperature_c",
}


class NVMLObserver(ColumnObserver):
    """Gives the energy, power, clocks and temperature of the GPU that runs the kernel."""

    def __init__(
        self,
        observables: Sequence[str],
        device: int | None = None,
        save_all: bool = False,
        nvidia_smi_fallback: str | None = None,
        use_locked_clocks: bool = False,
        continuous_duration: float = 1,
    ) -> None:
        for name in observables:
            if name not in COLUMNS:
                raise Unsupported(f"NVMLObserver's '{name}'", "there are " + ", ".join(COLUMNS))
        if save_all:
            raise Unsupported("NVMLObserver's save_all", "each configuration has one reading")
        if nvidia_smi_fallback or use_locked_clocks:
            option = "nvidia_smi_fallback" if nvidia_smi_fallback else "use_locked_clocks"
            raise Unsupported(f"NVMLObserver's {option}", ALTERNATIVES["observers.nvml"])
        needs_energy = "nvml_energy" in observables or "nvml_power" in observables
        energy = {"measure.energy": True, "measure.energy_seconds": continuous_duration}
        super().__init__({name: COLUMNS[name] for name in observables}, energy if needs_energy else {})
        self.device = device


__getattr__ = refuse_names_in("observers.nvml")
