"""The VATEX baseline (Wang et al. 2019): LSTM encoders, and an LSTM decoder with dot attention over each.

Shapes: S sentences with K beams each (1 in training), and L rows in the longest source.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from vidgloss.nn.layers import Dropout
from vidgloss.nn.network import Inputs, Network
from vidgloss.nn.packing import Packed, Packing, to_device
from vidgloss.search.logits import Logits
from vidgloss.settings.architectures import LstmSettings


class Encoding(NamedTuple):
    rows: Tensor  # (S, L, 2 * encoder width)
    mask: Tensor  # (S, 1, L)
    last: Tensor  # (S, 1, layers, 2, 2 * encoder width): the final hidden and cell states

    def select(self, sentences: Tensor | slice) -> Encoding:
        return Encoding(*(part[sentences] for part in self))


@dataclass
class LstmState:
    encodings: list[Encoding]  # the text's, and the video's if there is one
    carried: Tensor  # (S, K, layers, 2, decoder width): hidden and cell states

    def select_beams(self, parents: Tensor) -> None:
        self.carried = self.carried.take_along_dim(parents[:, :, None, None, None], dim=1)

    def select_sentences(self, kept: NDArray[np.int64] | slice) -> None:
        rows = kept if isinstance(kept, slice) else to_device(kept, self.carried.device)
        self.encodings = [encoding.select(rows) for encoding in self.encodings]
        self.carried = self.carried[rows]


class Encoder(nn.Module):
    def __init__(self, settings: LstmSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        between = settings.dropout if settings.layers > 1 else 0
        self.lstm = nn.LSTM(
            settings.embedding, settings.encoder_width, settings.layers, dropout=between, bidirectional=True
        )

    def forward(self, rows: Tensor, packing: Packing) -> Encoding:
        grid, lengths = packing.pad(self.dropout(rows)), torch.from_numpy(packing.lengths)
        # Whatever precision is asked for, autocast gives cuDNN's LSTM float16, in which small gradients vanish.
        with torch.autocast(rows.device.type, enabled=False):
            packed = pack_padded_sequence(grid.float(), lengths, batch_first=True, enforce_sorted=False)
            outputs, last = self.lstm(packed)
        # (2, layers * directions, S, width) to (S, 1, layers, 2, directions * width)
        last = torch.stack(last).unflatten(1, (-1, 2)).permute(3, 1, 0, 2, 4).flatten(3)[:, None]
        return Encoding(pad_packed_sequence(outputs, batch_first=True)[0], packing.mask[:, None], last)


class LstmTranslator(Network):
    def __init__(self, settings: LstmSettings, vocabulary: int, video_width: int) -> None:
        super().__init__()
        # The decoder starts from both encoders' final states, side by side.
        encoded, width = 2 * settings.encoder_width, 4 * settings.encoder_width
        self.embedding = nn.Embedding(vocabulary, settings.embedding)
        self.video_projection = nn.Linear(video_width, settings.embedding)
        self.text_encoder, self.video_encoder = Encoder(settings), Encoder(settings)
        self.queries = nn.Linear(width, 2 * encoded, bias=False)
        inputs = [settings.embedding + 2 * encoded] + [width] * (settings.layers - 1)
        self.cells = nn.ModuleList(nn.LSTMCell(size, width) for size in inputs)
        self.dropout = Dropout(settings.dropout)
        self.hidden = nn.Linear(width, settings.embedding)
        self.logits = nn.Linear(settings.embedding, vocabulary)

    def forward(self, inputs: Inputs, previous: Packed) -> Tensor:
        """Teacher forcing. Sentences run longest first, so that each step takes only those that have not ended."""
        lengths, device = previous.packing.lengths, previous.values.device
        order = np.argsort(-lengths, kind="stable")
        state = self.start(inputs)
        state.select_sentences(order)
        tokens = previous.packing.pad(previous.values)[to_device(order, device)]
        counts = (lengths > np.arange(lengths.max())[:, None]).sum(axis=1).tolist()
        words = self.embedding(torch.cat([tokens[:count, position] for position, count in enumerate(counts)]))
        outputs = []
        for step_words in words.split(counts):
            state.select_sentences(slice(len(step_words)))
            outputs.append(self._advance(step_words[:, None], state)[:, 0])
        sentence_of = np.concatenate([order[:count] for count in counts])
        return self._predict(torch.cat(outputs)[to_device(sentence_of.argsort(kind="stable"), device)]).whole()

    def start(self, inputs: Inputs) -> LstmState:
        text = self.text_encoder(self.embedding(inputs.text.values), inputs.text.packing)
        if inputs.video is None or inputs.clip_of is None:
            return LstmState([text], torch.cat([text.last, torch.zeros_like(text.last)], dim=-1))
        video = self.video_encoder(self.video_projection(inputs.video.values), inputs.video.packing)
        video = video.select(to_device(inputs.clip_of, text.rows.device))
        return LstmState([text, video], torch.cat([text.last, video.last], dim=-1))

    def step(self, tokens: Tensor, state: LstmState) -> Logits:
        return self._predict(self._advance(self.embedding(tokens), state))

    def _advance(self, words: Tensor, state: LstmState) -> Tensor:
        queries = self.queries(state.carried[:, :, -1, 0]).chunk(2, dim=-1)
        contexts = [
            F.scaled_dot_product_attention(query, encoding.rows, encoding.rows, encoding.mask, scale=1)
            for query, encoding in zip(queries, state.encodings, strict=False)
        ]
        if len(contexts) == 1:  # no clip
            contexts.append(torch.zeros_like(contexts[0]))
        rows = torch.cat([self.dropout(words), *contexts], dim=-1).flatten(0, 1)
        carried = []
        for depth, (cell, before) in enumerate(zip(self.cells, state.carried.flatten(0, 1).unbind(1), strict=True)):
            rows, memory = cell(self.dropout(rows) if depth else rows, before.unbind(1))
            carried += [rows, memory]
        state.carried = torch.stack(carried, dim=1).view(state.carried.shape)
        return rows.unflatten(0, words.shape[:2])

    def _predict(self, rows: Tensor) -> Logits:
        return Logits(self.dropout(self.hidden(rows).tanh()), self.logits.weight, self.logits.bias)
