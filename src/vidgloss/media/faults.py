"""Why a video gave no rows: it is itself bad, or something went wrong around it and may pass."""

import errno
import logging
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

NO_PICTURE = "no picture"
NO_SOUND = "no sound"
UNREADABLE = "unreadable file"
DAMAGED = "damaged or incomplete file"
PAST_THE_END = "the video ends before the clip starts"
STALLED = "decoding stalled"
INTERRUPTED = "ffmpeg was killed or could not run"
READ_ERROR = "reading failed"

RETRY_PAUSES = (0.5, 2.0, 8.0)  # seconds
SYSTEM_ERRORS = tuple(
    os.strerror(getattr(errno, name))
    for name in ("EACCES", "EAGAIN", "EMFILE", "ENFILE", "ENOENT", "ENOMEM", "ENOTCONN", "ESTALE", "ETIMEDOUT")
)
CUT_SHORT = re.compile(r"ended prematurely|truncating packet|error reading header", re.IGNORECASE)
SIGNALLED = re.compile(r"received signal|immediate exit requested", re.IGNORECASE)
SHELL_STATUSES = range(126, 160)  # a program that cannot start, or a signal as a wrapper script reports it


class MediaError(UserError):
    """Why one video gives no rows. `reason` is short and general, because drops are counted by it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason, self.detail = reason, detail


class PassingFault(MediaError):
    """It says nothing about the video, so it must never cost a study a clip."""


def check_machine(status: int, messages: Sequence[str]) -> None:
    """Raise a `PassingFault` if the way in which ffmpeg ended shows one. A failed read may leave its status at 0."""
    # ffmpeg's word for a file that ends within its header is also that for a failed read.
    wordings = SYSTEM_ERRORS if any(map(CUT_SHORT.search, messages)) else (*SYSTEM_ERRORS, os.strerror(errno.EIO))
    for message in messages:
        if message.endswith(wordings) or message.startswith("Read error"):
            raise PassingFault(READ_ERROR, f"ffmpeg: {message}")
    if status < 0 or status in SHELL_STATUSES or (status and (not messages or any(map(SIGNALLED.search, messages)))):
        raise PassingFault(INTERRUPTED, ": ".join([f"status {status}", *messages[:1]]))


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Make a failure to read `file` a `PassingFault`. One of writing, or with another file, stays as it is."""
    try:
        yield
    except OSError as error:
        if error.filename not in (None, str(file)) or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise PassingFault(READ_ERROR, error.strerror or str(error)) from None


def patiently[Result](attempt: Callable[[], Result], name: object) -> Result:
    """Try again after each passing fault, until it has persisted."""
    for pause in RETRY_PAUSES:
        try:
            return attempt()
        except PassingFault as fault:
            logger.warning("%s: %s. Trying again in %g s.", name, fault, pause)
            time.sleep(pause)
    return attempt()
