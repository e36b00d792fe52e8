"""What a translator's architecture provides, so that the one trainer and the one search can drive it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from vidgloss.catalog.architectures import ARCHITECTURES
from vidgloss.errors import UserError
from vidgloss.nn.packing import Packed, Packing
from vidgloss.search.logits import Logits
from vidgloss.settings.recipes import ArchitectureSettings


@dataclass(frozen=True)
class Inputs:
    """A batch of source sentences and their distinct clips."""

    text: Packed
    video: Packed | None = None
    clip_of: NDArray[np.int64] | None = None  # for each sentence, its sequence in `video`
    clip_readers: Packing | None = None  # in teacher forcing: the decoder's rows, grouped by their clip

    def without_video(self) -> Self:
        return type(self)(self.text)

    def read_by(self, previous: Packed) -> Self:
        """With `clip_readers`, which a batch must bring along if it is to be replayed."""
        if self.video is None or self.clip_of is None or self.clip_readers:
            return self
        clips = self.video.packing
        groups = np.repeat(self.clip_of, previous.packing.lengths)
        return replace(self, clip_readers=Packing.of_groups(groups, clips.shape[0], clips.device))


class Network(nn.Module):
    """Built as `Network(settings, vocabulary, video_width)`. The width is None where it is trained without video.

    It is saved as its `state_dict`. Weights that only video uses have "video" in their names.
    """

    takes_int8 = False  # it keeps to `nn.layers`, whose results do not depend on the batch by as much as a bit
    forced = 0  # tokens that `start` has the decoder write, such as a language's code. They count in a length
    resumes = False  # whether `step` also takes a `ResumedState`, and so many written tokens in one pass

    def weight_sizes(self) -> dict[nn.Parameter, float]:
        """What each weight's learning rate is multiplied by, where that is not 1."""
        return {}

    def forward(self, inputs: Inputs, previous: Packed) -> Tensor:
        """Teacher forcing: the logits (N, vocabulary) of the token that follows each of `previous`."""
        raise NotImplementedError

    def start(self, inputs: Inputs) -> Any:
        """The state of a search over these sentences, which is a `vidgloss.search.beam.State`."""
        raise NotImplementedError

    def step(self, tokens: Tensor, state: Any) -> Logits:
        """From each beam's last token (sentences, beams) to the next one's logits."""
        raise NotImplementedError


def build_network(settings: ArchitectureSettings, vocabulary: int, video_width: int | None) -> Network:
    network: Network = ARCHITECTURES[settings.kind].load()(settings, vocabulary, video_width)
    return network


def inherit_weights(network: Network, parent: Mapping[str, Tensor], parent_name: str) -> None:
    """Start from a parent's weights.

    The video parts keep their initial weights where the parent has none, and so does the projection
    where the parent read features of another width. All else must match.
    """
    own, inherited = network.state_dict(), dict(parent)
    projection = [name for name in own.keys() & parent.keys() if name.startswith("video_projection.")]
    if any(own[name].shape != parent[name].shape for name in projection):
        inherited = {name: weight for name, weight in parent.items() if name not in projection}
    differing = [name for name, weight in inherited.items() if name not in own or own[name].shape != weight.shape]
    differing += [name for name in own if name not in inherited and "video" not in name]
    if differing:
        raise UserError(
            f"This model cannot start from {parent_name}: they differ in {differing[0]}. Give both recipes the same "
            "text encoder and decoder, or give it a name of its own under `models`, to pretrain it at its size."
        )
    network.load_state_dict(inherited, strict=False)
