"""A durable cache of small answers that are dear to get: a folder of append-only JSON Lines files.

Each writer has a file of its own, so jobs on many machines share a journal with no locks.
"""

import json
import os
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

VERSION = 1


class Journal:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.entries: dict[str, Any] = {}
        for path in sorted(folder.glob(f"*.v{VERSION}.jsonl")):
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError):  # a line that a crash cut short
                        self.entries.update(json.loads(line))
        self._path = folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.v{VERSION}.jsonl"
        self._lock = threading.Lock()

    def record(self, entries: Mapping[str, Any]) -> None:
        """Add entries. They are on disk when this returns."""
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entries, ensure_ascii=False) + "\n")
            file.flush()
            os.fsync(file.fileno())
            self.entries.update(entries)
