"""Python's garbage collector takes a tenth of a short command's time, on libraries that hold no garbage."""

import gc


def collect_less_garbage() -> None:
    """For a process of vidgloss's own, and never for a program that imports it."""
    gc.set_threshold(50_000)
