"""Published PyTorch checkpoints: where they are kept, and loading them whole or not at all."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock

from vidgloss.artifacts.download import download
from vidgloss.artifacts.files import content_digest
from vidgloss.errors import UserError
from vidgloss.experiments.sources import Source
from vidgloss.media.old_checkpoints import read_old_checkpoint

logger = logging.getLogger(__name__)

FOLDER = "weights"  # under resources/


@dataclass(frozen=True)
class Checkpoint:
    url: str
    sha256: str = ""  # how its hash begins, where that is published

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def places(self) -> tuple[Path, Path]:
        """The user's copy, and the download in PyTorch's cache."""
        return Path("resources", FOLDER, self.name), Path(torch.hub.get_dir(), "checkpoints", self.name)

    def find(self) -> Path | None:
        return next((path for path in self.places if path.exists()), None)

    def fetch(self) -> Path:
        """The verified file. The network is used only if it is in neither place."""
        path = self.find() or self._download()
        if self.sha256 and not (found := content_digest(path)).startswith(self.sha256):
            raise UserError(f"The SHA-256 of {path} begins {found[:8]}, not {self.sha256}. {self._remedy}")
        return path

    def load(self, build: Callable[[], torch.nn.Module], device: torch.device) -> torch.nn.Module:
        """The network with these weights. It has none before, so it cannot run with random ones."""
        path = self.fetch()
        with torch.device("meta"):
            network = build()
        try:
            # Neither runs code from the file.
            with path.open("rb") as file:
                is_new = file.read(2) == b"PK"
            weights = torch.load(path, "cpu", weights_only=True) if is_new else read_old_checkpoint(path)
        except Exception:  # arbitrary bytes fail in many ways
            raise UserError(f"{path} is not a complete checkpoint of tensors alone. {self._remedy}") from None
        try:
            network.load_state_dict(weights, strict=True, assign=True)
        except (RuntimeError, TypeError) as error:
            raise UserError(f"{path} holds another network. {self._remedy}\n{str(error)[:300]}") from None
        return network.to(device, torch.float32).eval()

    @property
    def _remedy(self) -> str:
        return f"Delete it, or replace it with {self.url}."

    def _download(self) -> Path:
        own, cached = self.places
        mirror = os.environ.get("VIDGLOSS_MIRROR", "").rstrip("/")
        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                logger.info("Downloading %s. To do without the network, place it at %s.", self.name, own)
                download(Source(f"{mirror}/{FOLDER}/{self.name}" if mirror else self.url), cached, retries=2)
        return cached
