"""I3D with Kinetics' weights: one row for each 64 frames at 25 a second, RGB and flow added, as in BMT's features."""

import logging
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.models.optical_flow import raft_large
from torchvision.transforms.v2.functional import resize

from vidgloss.catalog.encoders import EncoderEntry
from vidgloss.media import checkpoints
from vidgloss.media.encoders import Encoder
from vidgloss.nn.devices import default_device
from vidgloss.nn.i3d import I3dNetwork

logger = logging.getLogger(__name__)

STEP = 64  # frames. A stack has one more, because flow is between two
SHORTEST_REST = 13  # frames: a fifth of a stack
SHORT_SIDE, SIZE = 256, 224
WIDEST_MARGIN = 144  # around the crop, for flow. It bounds the memory that a panorama takes
RAFT_UPDATES = 20
FLOW_LIMIT = 20  # pixels a frame


class I3d(Encoder):
    batch_size = 1  # stacks keep their video's shape

    def __init__(self, entry: EncoderEntry) -> None:
        super().__init__(entry)
        self.device = default_device()
        self.pairs_at_once = 16 if self.device.type == "cuda" else 2

    def windows(self, frames: Iterator[NDArray[np.uint8]]) -> Iterator[NDArray[np.uint8]]:
        """Stacks of (65, 3, height, width). Like BMT, fill the last by cycling its frames, unless they are very few."""
        stack, is_first = [], True
        for frame in frames:
            image = resize(torch.from_numpy(frame).permute(2, 0, 1), [SHORT_SIDE], antialias=True)
            stack.append(_centre(image, WIDEST_MARGIN).contiguous().numpy())
            if len(stack) > STEP:
                yield np.stack(stack)
                stack, is_first = stack[STEP:], False
        if len(stack) >= (1 if is_first else SHORTEST_REST):
            yield np.stack([stack[number % len(stack)] for number in range(STEP + 1)])

    def encode(self, windows: NDArray[np.uint8]) -> NDArray[np.float32]:
        return np.stack([np.add(*self.streams(stack)) for stack in windows])

    @torch.inference_mode()
    def streams(self, stack: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The RGB row and the flow row of one stack."""
        rgb_network, flow_network, raft = self.models
        frames = _signed(torch.from_numpy(stack).to(self.device))
        pairs = zip(frames[:-1].split(self.pairs_at_once), frames[1:].split(self.pairs_at_once), strict=True)
        flow = torch.cat([_centre(raft(first, second, RAFT_UPDATES)[-1]) for first, second in pairs])
        # I3D was trained on flow that had been stored as 8-bit images.
        flow = _signed((128 + flow.clamp(-FLOW_LIMIT, FLOW_LIMIT) * (255 / (2 * FLOW_LIMIT))).round())
        rgb_row, flow_row = (
            network(clip.transpose(0, 1)[None])[0].cpu().numpy()
            for network, clip in ((rgb_network, _centre(frames[:-1])), (flow_network, flow))
        )
        return rgb_row, flow_row

    @cached_property
    def models(self) -> list[torch.nn.Module]:
        if self.device.type == "cpu":
            logger.warning("Without a GPU, I3D's optical flow takes minutes for each 2.56 s of video.")
        builders = (partial(I3dNetwork, 3), partial(I3dNetwork, 2), raft_large)
        return [checkpoints.load(*pair, self.device) for pair in zip(self.entry.checkpoints, builders, strict=True)]


def _signed(levels: Tensor) -> Tensor:
    return levels / 127.5 - 1


def _centre(images: Tensor, margin: int = 0) -> Tensor:
    """The central 224 by 224, with as much of `margin` around it as leaves sides that RAFT takes: multiples of 8."""
    for axis in (-2, -1):
        first = (images.shape[axis] - SIZE) // 2
        kept = min(margin, first) // 4 * 4
        images = images.narrow(axis, first - kept, SIZE + 2 * kept)
    return images
