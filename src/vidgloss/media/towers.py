"""Any image tower of open_clip's, with its published weights and preprocessing: one row for each frame."""

import logging
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import open_clip
import torch
from huggingface_hub import try_to_load_from_cache
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError, safe_open
from torchvision.transforms import Compose
from torchvision.transforms.v2.functional import normalize

from vidgloss.catalog.encoders import AUTO, EXACT, TOWER, EncoderEntry
from vidgloss.errors import UserError
from vidgloss.media.encoders import Encoder
from vidgloss.nn.devices import default_device
from vidgloss.nn.precision import choose_precision

logger = logging.getLogger(__name__)

WEIGHTS_FILE = "open_clip_model.safetensors"
NO_TEXT_TOWER = {"vocab_size": 1, "width": 8, "heads": 1, "layers": 1}


class Tower(Encoder):
    """Its entry's `weights` are open_clip's model and tag."""

    gpu_batch_size = 64
    precisions: tuple[str, ...] = ("float16", EXACT)

    def __init__(self, entry: EncoderEntry) -> None:
        super().__init__(entry)
        model, _, tag = entry.weights.partition("/")
        self.config, self.published = open_clip.get_model_config(model), open_clip.get_pretrained_cfg(model, tag)
        if not self.published:
            tags = open_clip.list_pretrained_tags_by_model(model)
            remedy = f"Choose from: {', '.join(tags)}." if tags else "It has none for this model."
            raise UserError(f"open_clip has no weights '{tag}' for {model}. {remedy}")
        if self.published.get("quick_gelu", False) != self.config.get("quick_gelu", False):
            raise UserError(
                f"The weights '{tag}' were trained with another activation than {model} has, and would give wrong "
                f"features. Write {TOWER}{model}-quickgelu/{tag}."
            )
        if not self.published["hf_hub"].endswith("/"):
            raise UserError(f"{entry.name} is published only as a pickle, which can run code. Choose other weights.")
        self.device = default_device()
        self.batch_size = self.gpu_batch_size if self.device.type == "cuda" else 16
        self.use_precision(AUTO)

    @property
    def dtype(self) -> torch.dtype:
        return getattr(torch, self.precision)

    def is_native(self, precision: str) -> bool:
        return precision in (EXACT, choose_precision(self.device)) or (precision, self.device.type) == (
            "float16",
            "cuda",
        )

    def fetch(self) -> list[str]:
        """From Hugging Face's cache. The network is used only if the weights are not there yet."""
        repository = self.published["hf_hub"].rstrip("/")
        if isinstance(path := try_to_load_from_cache(repository, WEIGHTS_FILE), str):
            return [path]
        logger.info("Downloading the weights of %s from %s on Hugging Face", self.entry.name, repository)
        try:
            return [open_clip.pretrained.download_pretrained_from_hf(repository, WEIGHTS_FILE)]
        except FileNotFoundError as error:
            raise UserError(
                f"The weights of {self.entry.name} could not be downloaded. Check the network, or set HF_HOME to a "
                f"Hugging Face cache that holds {repository}. Only its {WEIGHTS_FILE} is read, never a pickle. {error}"
            ) from None

    def windows(self, frames: Iterator[NDArray[np.uint8]]) -> Iterator[NDArray[np.uint8]]:
        """open_clip's own resize and crop, as (3, height, width). Its last two steps, to floats, wait for `encode`."""
        manner = {key: self.published[key] for key in ("interpolation", "resize_mode")}
        steps = open_clip.image_transform(self.config["vision_cfg"]["image_size"], False, **manner).transforms
        resize = Compose(steps[:-2])
        return (np.array(resize(Image.fromarray(frame))).transpose(2, 0, 1) for frame in frames)

    @torch.inference_mode()
    def encode(self, windows: NDArray[np.uint8]) -> NDArray[np.float32]:
        images = torch.from_numpy(windows).to(self.device).div(255)
        rows = self.model(normalize(images, self.published["mean"], self.published["std"], inplace=True).to(self.dtype))
        return (rows[0] if isinstance(rows, tuple) else rows).float().cpu().numpy()  # CoCa's also gives its tokens

    @cached_property
    def model(self) -> torch.nn.Module:
        return self.with_weights(self.build()).to(self.device, self.dtype).eval()

    def build(self) -> Any:
        vision = self.config["vision_cfg"] | {"timm_model_pretrained": False}
        quick_gelu = self.config.get("quick_gelu", False)
        return open_clip.CLIP(self.config["embed_dim"], vision, NO_TEXT_TOWER, quick_gelu=quick_gelu).visual

    def with_weights(self, tower: Any) -> Any:
        """Every one of its own, or none. Those of the text tower are never read."""
        (path,) = self.fetch()
        try:
            with safe_open(path, "pt") as file:
                names = [name for name in file.keys() if name.startswith("visual.")]  # noqa: SIM118 (not a dict)
                weights = {name.removeprefix("visual."): file.get_tensor(name) for name in names}
            tower.load_state_dict(weights, assign=True)
        except SafetensorError as error:
            raise UserError(f"{path} is damaged ({error}). Delete it, and it is downloaded again.") from None
        except RuntimeError as error:
            raise UserError(f"{path} does not fit {self.entry.name}. Choose others.\n{str(error)[:300]}") from None
        return tower
