"""An image-text model of transformers, which is asked about an event again each time that a frame is added."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL.Image import Image
from safetensors import SafetensorError
from torch import Tensor
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoImageProcessor,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    ProcessorMixin,
    logging,
)

from vidgloss.errors import UserError
from vidgloss.nn.devices import default_device
from vidgloss.nn.precision import choose_precision

PROMPT = "What is happening? Answer in one short sentence."
MAX_TOKENS = 64  # of a caption
MAX_FRAMES = 16  # of an event. Beyond that, every second one is let go
# Many processors cut an image into tiles, to read small print. That would cost a frame up to 17 times as much.
TILING = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
PIXELS = ("pixel_", "image_patches")  # how the names of a vision tower's own inputs begin
PRECISIONS = ("auto", "float32", "bfloat16")
STORED: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}


class Picture(NamedTuple):
    image: Image
    features: Any = None  # the vision tower's output, if the model can be given that
    tokens: int = 0  # that stand for it in a prompt


def _load_network(folder: Path, device: torch.device, precision: str) -> Any:
    if precision not in PRECISIONS:
        raise UserError(f"A published captioner's precision is one of {', '.join(PRECISIONS)}, and not {precision}.")
    logging.disable_progress_bar()
    config = AutoConfig.from_pretrained(folder, **STORED)
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise UserError(f"{folder} holds a {config.model_type} model. Captioning needs one of images and text.")
    with torch.device("meta"):
        outline = AutoModelForImageTextToText.from_config(config)
    dtype = getattr(torch, choose_precision(device, precision, outline))
    loaded: Any = AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **STORED
    )
    network, found = loaded
    if missing := sorted(found["missing_keys"]):  # transformers would draw them at random
        raise UserError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}. Save or fetch it again.")
    return network.to(device).eval()


class ImageTextModel:
    def __init__(self, folder: Path, precision: str = "auto") -> None:
        self.device = default_device()
        try:
            self.network = _load_network(folder, self.device, precision)
            self.processor = AutoProcessor.from_pretrained(folder, **STORED)
            if isinstance(self.processor, ProcessorMixin):
                self.tokenizer, self.image_processor = self.processor.tokenizer, self.processor.image_processor
            else:  # a vision encoder joined to a text decoder has only the two halves
                self.tokenizer = AutoTokenizer.from_pretrained(folder, **STORED)
                self.processor = self.image_processor = AutoImageProcessor.from_pretrained(folder, **STORED)
        except (OSError, ValueError, ImportError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UserError(f"transformers cannot load {folder}, with its processor and tokenizer: {cause}") from None
        greedy = {"do_sample": False, "num_beams": 1, "temperature": None, "top_k": None, "top_p": None}
        self.network.generation_config.update(**greedy, max_length=None, use_cache=True, cache_implementation=None)
        self.chats = bool(getattr(self.processor, "chat_template", None))
        # Other models are made for one image, and are shown the latest frame.
        self.remembers = (
            self.chats
            and not self.network.config.is_encoder_decoder
            and "mm_encoder_outputs" in inspect.signature(self.network.forward).parameters
        )
        self.options: dict[str, Any] = {name: False for name in TILING if hasattr(self.image_processor, name)}
        if isinstance(tile := getattr(self.image_processor, "max_image_size", None), Mapping):
            self.options["size"] = dict(tile)  # or the frame would be enlarged for tiling first

    def inputs(self, images: Sequence[Image], prompt: str | None) -> dict[str, Any]:
        """All that `generate` needs, to answer afresh."""
        if self.chats:
            content = [
                *({"type": "image", "image": image} for image in images),
                {"type": "text", "text": prompt or PROMPT},
            ]
            made = self.processor.apply_chat_template(
                [{"role": "user", "content": content}],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                sanitize_control_tokens=True,
                processor_kwargs=dict(self.options),
            )
        elif prompt and self.processor is self.image_processor:
            raise UserError("This model reads only an image, and no text. Leave the prompt out.")
        else:
            text = {"text": prompt} if prompt else {}
            made = self.processor(images=list(images), return_tensors="pt", **text, **self.options)
        return dict(made.to(device=self.device, dtype=self.network.dtype))

    @torch.inference_mode()
    def encode(self, image: Image) -> Picture:
        if not self.remembers:
            return Picture(image)
        inputs, tower = self.inputs([image], None), self.network.base_model.get_image_features
        wanted = {name: inputs[name] for name in inspect.signature(tower).parameters if name in inputs}
        features = tower(**wanted, return_dict=True)
        return Picture(image, features, len(self.places_of_images(inputs["input_ids"])))

    def places_of_images(self, ids: Tensor) -> Tensor:
        return (ids[0] == self.network.config.image_token_id).nonzero()[:, 0]

    def room(self, picture: Picture, prompt: str | None) -> int:
        """For how many such pictures, beside the prompt and the answer."""
        if not self.remembers:
            return 1
        context = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 1 << 20
        one, two = (self.inputs([picture.image] * count, prompt)["input_ids"].shape[1] for count in (1, 2))
        if one + MAX_TOKENS > context:
            raise UserError(
                f"With a frame and an answer, the prompt exceeds this model's {context} tokens. Shorten it."
            )
        return min(MAX_FRAMES, 1 + (context - MAX_TOKENS - one) // max(1, two - one))

    @torch.inference_mode()
    def answer(self, inputs: Mapping[str, Any]) -> str:
        said, asked = self.network.generate(**inputs, max_new_tokens=MAX_TOKENS)[0], inputs.get("input_ids")
        if asked is not None and torch.equal(said[: asked.shape[1]], asked[0]):
            said = said[asked.shape[1] :]
        return " ".join(self.tokenizer.decode(said, skip_special_tokens=True).split())


class GrowingPrompt:
    """An event's frames, followed by the question. The cache holds the frames, and a copy of it takes the question."""

    def __init__(self, model: ImageTextModel, prompt: str | None) -> None:
        self.model, self.prompt = model, prompt
        self.pictures: list[Picture] = []
        self.stride = 1  # doubles at each thinning. Later frames should come as much further apart
        self._room = 0
        self._draft: str | None = None
        self._forget()

    def add(self, picture: Picture) -> None:
        self._room = self._room or self.model.room(picture, self.prompt)
        self.pictures.append(picture)
        if len(self.pictures) > self._room:
            self.pictures = self.pictures[(len(self.pictures) - 1) % 2 :: 2]
            self.stride *= 2 if self._room > 1 else 1
            self._forget()
        self._draft = None

    def draft(self) -> str:
        if self._draft is None:
            try:
                self._draft = self.model.answer(self._inputs())
            except ValueError as error:
                if self.model.chats:
                    raise
                raise UserError(
                    "This model has no chat template, so give it a prompt in the form that its authors describe, such "
                    f"as '<image>caption en'. transformers says: {error}"
                ) from None
        return self._draft

    def _forget(self) -> None:
        self._cache: Any = None
        self._cached = torch.empty(0, dtype=torch.long, device=self.model.device)  # its tokens

    @torch.inference_mode()
    def _inputs(self) -> dict[str, Any]:
        whole = self.model.inputs([picture.image for picture in self.pictures], self.prompt)
        if not self.model.remembers:
            return whole
        ids, counts = whole["input_ids"], torch.tensor([picture.tokens for picture in self.pictures]).cumsum(0)
        if len(places := self.model.places_of_images(ids)) != counts[-1]:
            return whole  # this processor encodes an image differently when it has company
        if not torch.equal(ids[0, : len(self._cached)], self._cached):
            self._forget()  # this template words the beginning anew for each number of images
        text = {name: value for name, value in whole.items() if not name.startswith(PIXELS)}
        for picture, stop in zip(self.pictures, (places[counts - 1] + 1).tolist(), strict=True):
            if stop > len(self._cached):
                part = {
                    name: value[:, :stop] if getattr(value, "shape", None) == ids.shape else value
                    for name, value in text.items()
                }
                part |= {"mm_encoder_outputs": {"image": picture.features}, "cache": self._cache}
                # Only `generate` knows each family's positions and masks. Its one new token does not enter the cache.
                self._cache = self.model.network.generate(**part, max_new_tokens=1, return_dict_in_generate=True).cache
                self._cached = ids[0, :stop]
        return text | {"cache": deepcopy(self._cache)}
