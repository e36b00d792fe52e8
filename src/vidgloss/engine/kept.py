"""Results that are dear to make, kept under a key of what made them, so that none is made twice.

Snakemake deletes a job's outputs before it runs. A kept result outlasts that, and all studies of a folder share it.
Folders are kept as hard links, so a result that a study uses takes no further space.
"""

import logging
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import atomic_file, atomic_folder, read_metadata, write_metadata, write_text
from vidgloss.artifacts.presence import PARTIAL, note_temporary
from vidgloss.engine import claims
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

FOLDER = Path("results/cache/kept")
FILE, KIND, VERSION = "kept.json", "kept result", 1
REUSED = "was made before, and is used again"


def key_file(output: Path) -> Path:
    """It lies beside a job's first output, so it goes along when a study is copied."""
    return output.with_name(f".{output.name}.key")


def key_of(output: Path) -> str | None:
    return key_file(output).read_text() if key_file(output).exists() else None


def reuse(output: Path, key: str) -> bool:
    """Restore the outputs of this job, whose first is `output`, if they were made before and the run does not force it.

    Otherwise the job makes them, and then calls `keep`. A program that no run has started keeps nothing.
    """
    if not (order := claims.order_for(output)):
        return False
    write_text(key_file(output), key)
    if order.forced or not (entry := FOLDER / key).exists():
        return False
    try:
        verify_checksums(entry)
        read_metadata(entry / FILE, KIND, VERSION)
    except UserError:
        logger.warning("The kept copy of %s is damaged, so it is made again.", output)
        return False
    for number, name in enumerate(order.outputs):
        with (atomic_folder if (entry / str(number)).is_dir() else atomic_file)(Path(name)) as temporary:
            _duplicate(entry / str(number), temporary)
    logger.info("%s %s.", output, REUSED)
    return True


def keep(output: Path) -> None:
    """Keep what this job has made, in place of anything with the same key."""
    if (order := claims.order_for(output)) and (key := key_of(output)):
        _store(key, [*map(Path, order.outputs)])


def rescue(outputs: Sequence[Path]) -> None:
    """Keep a finished job's outputs before they are deleted, if the cache lacks them, as a copied study's may."""
    if (key := key_of(outputs[0])) and not (FOLDER / key).exists() and all(map(Path.exists, outputs)):
        with suppress(UserError):
            for output in outputs:
                verify_checksums(output)
            _store(key, outputs)


def describe(entry: Path) -> str:
    """The output that an entry was first made as."""
    return str(read_metadata(entry / FILE, KIND, VERSION)["output"])


def _store(key: str, outputs: Sequence[Path]) -> None:
    note_temporary(draft := FOLDER / f"{PARTIAL}{uuid.uuid4().hex[:12]}")
    with atomic_folder(draft) as folder:
        for number, output in enumerate(outputs):
            _duplicate(output, folder / str(number))
        write_metadata(folder / FILE, KIND, VERSION, {"output": str(outputs[0])})
    shutil.rmtree(FOLDER / key, ignore_errors=True)
    with suppress(OSError):  # another job has just kept the same
        draft.rename(FOLDER / key)
    shutil.rmtree(draft, ignore_errors=True)


def _duplicate(source: Path, target: Path) -> None:
    """A file on its own is copied, because its date speaks to Snakemake for one study alone."""
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), copy_function=_link, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, target)


def _link(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:  # another file system, or one without links
        shutil.copyfile(source, target)
