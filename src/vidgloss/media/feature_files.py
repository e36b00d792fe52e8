"""The arrays in a user's folder, zip file or HDF5 file."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from tokenize import TokenError
from typing import Any, NamedTuple

import h5py
import numpy as np

from vidgloss.artifacts.arrays import NotAnArray, open_array
from vidgloss.errors import UserError
from vidgloss.experiments.folders import list_files


class Array(NamedTuple):
    place: str  # for messages
    path: PurePath  # which ends in a suffix
    open: Callable[[], Any]  # outside a zip file, this reads no rows


def list_arrays(path: Path, suffixes: tuple[str, ...], open_files: ExitStack) -> Iterator[Array]:
    for file in list_files(path, suffixes):
        if file.suffix.lower() == ".npy":
            yield Array(str(file), file.absolute(), partial(open_array, file))
        elif not h5py.is_hdf5(file) and zipfile.is_zipfile(file):
            archive = open_files.enter_context(zipfile.ZipFile(file))
            for name in (name for name in archive.namelist() if name.lower().endswith(".npy")):
                yield Array(f"{name} in {file}", PurePosixPath("/", name), partial(_unzip, archive, name))
        else:
            try:
                opened = open_files.enter_context(h5py.File(file, locking=False))  # network disks may have no locks
            except OSError as error:
                raise UserError(f"{file} is not a whole HDF5 file or zip file ({error}). Replace it.") from None
            members: list[str] = []
            opened.visit_links(members.append)
            for name in (name for name in members if isinstance(opened.get(name), h5py.Dataset)):
                yield Array(f"{name} in {file}", PurePosixPath(f"/{name}.h5"), partial(opened.get, name))


def _unzip(archive: zipfile.ZipFile, name: str) -> Any:
    try:
        with archive.open(name) as file:
            return np.lib.format.read_array(file)
    except (ValueError, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise NotAnArray(f"{name} in {archive.filename} is not a complete NumPy array ({error}). Replace it.") from None
