"""A durable cache of small answers that are dear to get: a folder of append-only JSON Lines files.

Each writer has a file of its own, so jobs on many machines share a journal with no locks. A later entry replaces an
earlier one.
"""

import json
import logging
import os
import threading
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vidgloss.artifacts.files import digest

logger = logging.getLogger(__name__)

VERSION = 1
CHECKSUM = ""  # the key under which a line holds the hash of its entries


class Journal:
    def __init__(self, folder: Path) -> None:
        self.entries: dict[str, Any] = {}
        self.written: set[str] = set()  # the keys that this writer has recorded
        for path in sorted(folder.glob(f"*.v{VERSION}.jsonl")):
            with path.open("rb") as file:
                if damaged := sum(not self._read(line) for line in file):
                    logger.warning("%s has %d damaged or unfinished lines, which are left out.", path, damaged)
        self._path = folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.v{VERSION}.jsonl"
        self._lock = threading.Lock()

    def record(self, entries: Mapping[str, Any]) -> None:
        """Add entries. They are on disk when this returns."""
        if not entries:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({**entries, CHECKSUM: digest(dict(entries))}, ensure_ascii=False) + "\n")
            file.flush()
            os.fsync(file.fileno())
            self.entries.update(entries)
            self.written.update(entries)

    def _read(self, line: bytes) -> bool:
        try:
            entries = dict(json.loads(line))
        except ValueError, TypeError:
            return False
        if CHECKSUM in entries and entries.pop(CHECKSUM) != digest(entries):
            return False
        self.entries.update(entries)
        return True
