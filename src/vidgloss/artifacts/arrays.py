"""Opening a user's .npy file."""

import zipfile
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidgloss.errors import UserError


class NotAnArray(UserError):
    pass


def open_array(path: Path) -> NDArray[Any]:
    """A read-only memory map, so that nothing is read until it is used, and no pickle ever."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError, EOFError, SyntaxError, TokenError:
        problem = (
            "an .npz archive, whatever its name"
            if zipfile.is_zipfile(path)
            else "not a complete NumPy array of numbers"
        )
        raise NotAnArray(f"{path} is {problem}. Save one array with numpy.save.") from None
