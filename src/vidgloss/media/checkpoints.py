"""Published PyTorch checkpoints: where they are kept, and loading them whole or not at all."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import torch
from filelock import FileLock

from vidgloss.artifacts.download import download
from vidgloss.artifacts.files import content_digest
from vidgloss.catalog.encoders import Checkpoint
from vidgloss.errors import UserError
from vidgloss.experiments.sources import Source
from vidgloss.media.old_checkpoints import read_old_checkpoint

logger = logging.getLogger(__name__)


def find(checkpoint: Checkpoint) -> Path | None:
    return next(filter(Path.exists, (checkpoint.users_copy, _cached(checkpoint))), None)


def fetch(checkpoint: Checkpoint) -> Path:
    """The verified file. The network is used only if neither the user nor PyTorch's cache has it."""
    path = find(checkpoint) or _download(checkpoint)
    if checkpoint.sha256 and not (found := content_digest(path)).startswith(checkpoint.sha256):
        raise UserError(f"The SHA-256 of {path} begins {found[:8]}, not {checkpoint.sha256}. {_remedy(checkpoint)}")
    return path


def load(checkpoint: Checkpoint, build: Callable[[], torch.nn.Module], device: torch.device) -> torch.nn.Module:
    """The network with these weights. It has none before, so it cannot run with random ones."""
    path = fetch(checkpoint)
    with torch.device("meta"):
        network = build()
    try:
        # Neither runs code from the file.
        with path.open("rb") as file:
            is_new = file.read(2) == b"PK"
        weights = torch.load(path, "cpu", weights_only=True) if is_new else read_old_checkpoint(path)
    except Exception:  # arbitrary bytes fail in many ways
        raise UserError(f"{path} is not a complete checkpoint of tensors alone. {_remedy(checkpoint)}") from None
    try:
        network.load_state_dict(weights, strict=True, assign=True)
    except (RuntimeError, TypeError) as error:
        raise UserError(f"{path} holds another network. {_remedy(checkpoint)}\n{str(error)[:300]}") from None
    return network.to(device, torch.float32).eval()


def _remedy(checkpoint: Checkpoint) -> str:
    return f"Delete it, or replace it with {checkpoint.url}."


def _cached(checkpoint: Checkpoint) -> Path:
    return Path(torch.hub.get_dir(), "checkpoints", checkpoint.name)


def _download(checkpoint: Checkpoint) -> Path:
    name, cached = checkpoint.name, _cached(checkpoint)
    mirror = os.environ.get("VIDGLOSS_MIRROR", "").rstrip("/")
    cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{cached}.lock"):
        if not cached.exists():
            logger.info("Downloading %s. To do without the network, place it at %s.", name, checkpoint.users_copy)
            download(Source(f"{mirror}/weights/{name}" if mirror else checkpoint.url), cached, retries=2)
    return cached
