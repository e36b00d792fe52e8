"""What turns video into rows of features, by name. Importing this module loads no model and no torch."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError
from vidgloss.media.decoding import Decoding
from vidgloss.settings.video import ENCODERS

# `weights` is open_clip's model and tag. Without "-quickgelu", OpenAI's weights load but give other features.
CLIP_SPECS = {
    "clip-l14": FeatureSpec("clip-l14", "ViT-L-14-quickgelu/openai", 768, 0.2, unit_length=True),
    "clip-b32": FeatureSpec("clip-b32", "ViT-B-32-quickgelu/openai", 512, 0.2, unit_length=True),
}
# Of the width and rate of BMT's published features, so that a model trained on those can read them.
I3D_SPEC = FeatureSpec("i3d", "Kinetics: RGB plus RAFT flow", 1024, 2.56)
VGGISH_SPEC = FeatureSpec("vggish", "torchvggish 0.1", 128, 0.96)
SPECS = {**CLIP_SPECS, "i3d": I3D_SPEC, "vggish": VGGISH_SPEC}


class Encoder(Protocol):
    """Making one is cheap: weights load at the first `encode`."""

    @property
    def spec(self) -> FeatureSpec: ...

    @property
    def decoding(self) -> Decoding:
        """What ffmpeg must deliver."""

    @property
    def batch_size(self) -> int:
        """How many windows `encode` should get at once."""

    def windows(self, decoded: Iterator[NDArray[Any]], /) -> Iterator[NDArray[Any]]:
        """One window for each row, each as soon as its input has come. Runs in several threads.

        All have one shape, unless `batch_size` is 1.
        """

    def encode(self, windows: NDArray[Any], /) -> NDArray[np.float32]:
        """(windows, ...) to (windows, width). The windows may come from different videos."""


def load_encoder(name: str) -> Encoder:
    if name in CLIP_SPECS:
        from vidgloss.media.clip import Clip

        return Clip(CLIP_SPECS[name])
    if name == "i3d":
        from vidgloss.media.i3d import I3d

        return I3d()
    if name == "vggish":
        from vidgloss.media.vggish import Vggish

        return Vggish()
    if name == "logmel":
        from vidgloss.media.logmel import LogMel

        return LogMel()
    raise UserError(unknown_name("encoder", name, list(ENCODERS)))


def encoder_spec(name: str) -> FeatureSpec:
    """An encoder's spec, where possible without importing its libraries."""
    return SPECS.get(name) or load_encoder(name).spec


def fetch_weights(name: str) -> list[str]:
    """The paths of an encoder's weights, downloaded if need be."""
    if name in CLIP_SPECS:
        from vidgloss.media import clip

        return [clip.fetch_weights(CLIP_SPECS[name])]
    return [str(checkpoint.fetch()) for checkpoint in getattr(load_encoder(name), "checkpoints", ())]
