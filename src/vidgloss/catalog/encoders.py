"""The encoders, which turn a video into rows of features. Their code subclasses `vidgloss.media.encoders.Encoder`."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from vidgloss.catalog.base import Catalog, Component, UnknownName, unknown_name

TOWER = "open_clip:"  # begins the name of any image tower of open_clip's
DEFAULT_ENCODER = "clip-l14"

FeaturePrecision = Literal["auto", "float32", "bfloat16", "float16"]  # of an encoder's arithmetic
AUTO, EXACT = "auto", "float32"


@dataclass(frozen=True)
class Checkpoint:
    """A published file of weights."""

    url: str
    sha256: str = ""  # how its hash begins, where that is published

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def users_copy(self) -> Path:
        return Path("resources/weights", self.name)


@dataclass(frozen=True, kw_only=True)
class EncoderEntry(Component):
    width: int
    seconds_per_row: float
    reads: Literal["frames", "sound"] = "frames"
    rate: float | None = None  # of what it reads, a second. None: one frame a row, or 16,000 samples
    weights: str = "none"  # their name, which stores and models record
    unit_length: bool = False  # whether models scale each row to length 1
    checkpoints: tuple[Checkpoint, ...] = ()
    gigabytes: float = 0  # roughly what its code's `fetch` downloads
    has_many_rates: bool = False  # others publish features of this name at other rates, so imported ones need theirs

    @property
    def needs_fetching(self) -> bool:
        return bool(self.checkpoints or self.gigabytes)

    @property
    def unchecked_checkpoints(self) -> list[Checkpoint]:
        """Those that a user could replace unnoticed, so that results must depend on their content."""
        return [checkpoint for checkpoint in self.checkpoints if not checkpoint.sha256]


class Encoders(Catalog[EncoderEntry]):
    def __getitem__(self, name: str) -> EncoderEntry:
        if name.startswith(TOWER):
            return _tower(name)
        try:
            return super().__getitem__(name)
        except UnknownName as error:
            raise UnknownName(f"{error} Or name an image tower, such as {TOWER}ViT-B-16-SigLIP/webli.") from None

    def described(self, name: str) -> EncoderEntry | None:
        """For given features, whose encoder may have any name. A mistaken tower is still refused."""
        return self[name] if name.startswith(TOWER) else self.get(name)


def _tower(name: str) -> EncoderEntry:
    """From open_clip's own descriptions, which are read as files because importing it would load torch."""
    model, _, tag = name.removeprefix(TOWER).partition("/")
    package = Path(getattr(find_spec("open_clip"), "origin", "")).parent
    configs = {file.stem: file for file in sorted(package.glob("model_configs/*.json"))}
    if model not in configs:
        raise UnknownName(unknown_name("open_clip model", model, list(configs)))
    if "vision_cfg" not in (config := json.loads(configs[model].read_bytes())):
        raise UnknownName(f"open_clip's {model} has no image tower. Choose another model.")
    if not tag:
        raise UnknownName(f"{name} names no weights. Write {TOWER}{model}/TAG, from open_clip.list_pretrained().")
    fields = {"width": config["embed_dim"], "weights": f"{model}/{tag}", "gigabytes": 2}
    return EncoderEntry(name=name, code="vidgloss.media.towers:Tower", seconds_per_row=0.2, unit_length=True, **fields)


ENCODERS = Encoders("encoder", EncoderEntry)
_HASSON = "https://github.com/hassony2/kinetics_i3d_pytorch/raw/d23c780cc9dd8394d173fa63aedad86a3d2da955/model/"

BUILT_IN = [
    *(
        EncoderEntry(
            name=name,
            summary=f"CLIP's {model} with OpenAI's weights, on a frame every 0.2 s",
            code="vidgloss.media.clip:Clip",
            width=width,
            seconds_per_row=0.2,
            weights=f"{model}-quickgelu/openai",
            unit_length=True,
            gigabytes=gigabytes,
        )
        for name, model, width, gigabytes in [("clip-l14", "ViT-L-14", 768, 1.7), ("clip-b32", "ViT-B-32", 512, 0.6)]
    ),
    # These two have the width and rate of BMT's published features, so that a model trained on those can read them.
    EncoderEntry(
        name="i3d",
        summary="I3D's RGB and flow features of each 2.56 s, added",
        code="vidgloss.media.i3d:I3d",
        width=1024,
        seconds_per_row=2.56,
        rate=25,
        weights="Kinetics: RGB plus RAFT flow",
        checkpoints=(
            Checkpoint(_HASSON + "model_rgb.pth"),
            Checkpoint(_HASSON + "model_flow.pth"),
            Checkpoint("https://download.pytorch.org/models/raft_large_C_T_SKHT_V1-0b8c9e55.pth", "0b8c9e55"),
        ),
        gigabytes=0.3,
        has_many_rates=True,
    ),
    EncoderEntry(
        name="vggish",
        summary="VGGish's embedding of each 0.96 s of sound",
        code="vidgloss.media.vggish:Vggish",
        width=128,
        seconds_per_row=0.96,
        reads="sound",
        weights="torchvggish 0.1",
        checkpoints=(
            Checkpoint(
                "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth", "10086976"
            ),
        ),
        gigabytes=0.3,
    ),
    EncoderEntry(
        name="logmel",
        summary="The mean and peak of 64 mel bands in each 0.2 s of sound. It needs no weights",
        code="vidgloss.media.logmel:LogMel",
        width=128,
        seconds_per_row=0.2,
        reads="sound",
    ),
]
