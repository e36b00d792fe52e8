"""Other people's models, as transformers saves them: hf:OWNER/NAME[@REVISION] on the hub, or a folder.

Only descriptions, vocabularies and safetensors are fetched. Pickles and code never reach this machine.
"""

import json
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from vidgloss.artifacts.files import content_digest, digest
from vidgloss.errors import UserError

HUB = "hf:"
WEIGHTS = "model*.safetensors"
FETCHED = [WEIGHTS, "*.json", "*.model", "*.spm", "*.txt", "*.jinja"]
CONVERTER = "SFconvertbot"  # the hub's own account, which offers an old model's weights as safetensors


class Published(NamedTuple):
    folder: Path
    revision: str  # the hub's commit, or a hash of a folder's weights

    @property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise UserError(f"{self.folder / 'config.json'} cannot be read: {error}") from None


def is_published(name: str | PathLike[str]) -> bool:
    """Whether this names a model of transformers', and not a folder that vidgloss trained."""
    folder = Path(name).expanduser()
    return str(name).startswith(HUB) or ((folder / "config.json").is_file() and not (folder / "model.json").exists())


def published_model(name: str | PathLike[str]) -> Published:
    """The model's files, downloaded if need be."""
    given = str(name).removeprefix(HUB)
    is_folder = (folder := Path(given).expanduser()).is_dir()
    if not is_folder and (given == str(name) or given.startswith(("/", ".", "~"))):
        raise UserError(f"The folder {folder} does not exist. A model on the hub is named {HUB}OWNER/NAME.")
    folder = folder if is_folder else _download(given)
    if not (weights := sorted(folder.glob(WEIGHTS))):
        raise UserError(
            f"{name} has no weights in safetensors, and other formats can run code when they are loaded. "
            "If you trust it, load it in transformers and write it to a folder with save_pretrained."
        )
    found = Published(folder, digest([content_digest(file) for file in weights]) if is_folder else folder.name)
    if "auto_map" in found.config:
        raise UserError(f"{name} asks to run code of its own, which vidgloss never does. Choose another model.")
    return found


def _download(name: str) -> Path:
    import huggingface_hub as hub
    from tqdm.auto import tqdm

    class QuietBar(tqdm):
        """Shown only on a terminal, and only where there is something to wait for."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(disable=None, delay=2, leave=False)
            super().__init__(*arguments, **options)

    repository, _, revision = name.partition("@")

    def snapshot(revision: str | None) -> Path:
        patterns: dict[str, Any] = {"allow_patterns": FETCHED, "ignore_patterns": "*/*"}
        return Path(hub.snapshot_download(repository, revision=revision, tqdm_class=QuietBar, **patterns))

    try:
        folder = snapshot(revision or None)
        if revision or any(folder.glob(WEIGHTS)):
            return folder
        offers = hub.get_repo_discussions(repository, author=CONVERTER, discussion_type="pull_request")
        return next((snapshot(offer.git_reference) for offer in offers), folder)
    except Exception as error:  # the hub's own, its HTTP library's and the disk's
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{HUB}{name} cannot be fetched. Check the name and the network, or give a folder that holds it. ({cause})"
        ) from None
