"""How a command or a stage ends when something that the user can put right goes wrong."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidgloss.errors import UserError

logger = logging.getLogger("vidgloss")


@contextmanager
def reporting_failures(log: Path | None = None) -> Iterator[None]:
    """Send vidgloss's messages to stderr and `log`, and turn a user's mistake into a message and an exit status."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(logging.FileHandler(log, encoding="utf-8"))
        handlers[-1].setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.handlers, logger.propagate = handlers, False
    logger.setLevel(logging.INFO)
    try:
        yield
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UserError, OSError) as error:
        logger.error("Error: %s", error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        logger.exception("This is a fault in vidgloss:")
        sys.exit(1)
