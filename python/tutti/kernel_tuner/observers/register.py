from .observer import ColumnObserver


class RegisterObserver(ColumnObserver):
    """Gives `num_regs`, the registers of a thread."""

    def __init__(self) -> None:
        super().__init__({"num_regs": "registers"}, {})
