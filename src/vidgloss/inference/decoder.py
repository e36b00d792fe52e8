"""A network made ready for searching: in its precision, with its weights packed, and guided by the clip."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidgloss.nn.network import Inputs, Network
from vidgloss.nn.precision import choose_precision, mixed_precision
from vidgloss.nn.products import Product, packed, product_of
from vidgloss.search.logits import CPU_PIECE, LN2, Logits
from vidgloss.settings.recipes import SearchSettings


@dataclass
class GuidedState:
    seeing: Any
    blind: Any  # the same search without the clip

    def select_beams(self, parents: Tensor) -> None:
        self.seeing.select_beams(parents)
        self.blind.select_beams(parents)

    def select_sentences(self, kept: NDArray[np.int64]) -> None:
        self.seeing.select_sentences(kept)
        self.blind.select_sentences(kept)


class Decoder:
    """It keeps the weights as they were when it was made. Call `start` and `step` within `arithmetic()`."""

    def __init__(self, network: Network, search: SearchSettings) -> None:
        self.device, self.guidance = next(network.parameters()).device, search.guidance
        exact = search.precision == "auto" and self.device.type == "cpu" and not network.takes_int8
        self.precision = choose_precision(self.device, "float32" if exact else search.precision, network, integers=True)
        self.network = packed(network, self.precision) if self.device.type == "cpu" else network
        self._output: list[Product] = []

    def arithmetic(self) -> torch.autocast:
        """On a CPU the packed layers have the precision, and all between them is float32."""
        return mixed_precision(self.device, "float32" if self.device.type == "cpu" else self.precision)

    def start(self, inputs: Inputs) -> Any:
        state = self.network.start(inputs)
        if self.guidance == 1 or inputs.video is None:
            return state
        return GuidedState(state, self.network.start(inputs.without_video()))

    def step(self, tokens: Tensor, state: Any) -> Logits:
        if isinstance(state, GuidedState):  # the output layer is linear, so its inputs can be mixed in place of logits
            logits, blind = self.network.step(tokens, state.seeing), self.network.step(tokens, state.blind)
            logits = logits._replace(rows=blind.rows.lerp(logits.rows, self.guidance))
        else:
            logits = self.network.step(tokens, state)
        if self.device.type != "cpu":
            return logits
        if not self._output:
            weights = logits.weight.split(CPU_PIECE)
            biases = [None] * len(weights) if logits.bias is None else (logits.bias / LN2).split(CPU_PIECE)
            self._output = [product_of(*piece, self.precision) for piece in zip(weights, biases, strict=True)]
        return logits._replace(pieces=self._pieces, rounded=self.precision != "float32")

    def _pieces(self, rows: Tensor) -> Iterator[Tensor]:
        prepared = self._output[0].prepare(rows / LN2)
        return (product.multiply(prepared) for product in self._output)
