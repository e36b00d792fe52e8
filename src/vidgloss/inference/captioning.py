"""A captioning model in use: captions and detector probabilities for many events at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from vidgloss.artifacts.features import FeatureSpec, FeatureStore
from vidgloss.artifacts.model import load_weights, read_model_card
from vidgloss.artifacts.tokens import END, START
from vidgloss.catalog.policies import Policy
from vidgloss.errors import UserError
from vidgloss.inference.emission import Floats, Integers
from vidgloss.inference.events import Events
from vidgloss.nn.captioner import Captioner, Streams
from vidgloss.nn.decoding import DecoderState
from vidgloss.nn.devices import default_device
from vidgloss.nn.loading import NoRandomWeights
from vidgloss.nn.packing import Packed, Packing, to_device
from vidgloss.search.beam import beam_search
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.text.tokenizers import Tokenizer, load_tokenizer

DEFAULT_THRESHOLD = 0.5  # F
BATCH_ROWS = {"cpu": 4096, "cuda": 65_536}  # feature rows, were the batch padded
MAX_BATCH = 1024  # prefixes


@dataclass(frozen=True)
class CaptionModel:
    network: Captioner
    tokenizer: Tokenizer
    recipe: CaptionRecipe
    features: Mapping[str, FeatureSpec]  # by stream: what the model was trained on

    @classmethod
    def create(cls, recipe: CaptionRecipe, tokenizer: Tokenizer, features: Mapping[str, FeatureSpec]) -> Self:
        widths = {name: spec.width for name, spec in features.items()}
        network = Captioner(recipe.architecture, widths, len(tokenizer), recipe.detector)
        return cls(network.to(default_device()).eval(), tokenizer, recipe, features)

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = read_model_card(folder, "captioning")
        recipe = CaptionRecipe.parse(card.recipe, f"{folder}/model.json")
        with NoRandomWeights():
            model = cls.create(recipe, load_tokenizer(folder), card.features)
        load_weights(model.network, folder)
        return model

    @property
    def device(self) -> torch.device:
        return self.network.logits.weight.device

    def open_stores(self, **folders: Path | None) -> dict[str, FeatureStore]:
        """The store of each stream that this model reads, if it holds the features that the model knows."""
        stores = {name: FeatureStore(folder) for name, folder in folders.items() if folder and name in self.features}
        for name, spec in self.features.items():
            if (found := stores[name].spec if name in stores else None) != spec:
                raise UserError(f"This model needs {name} features of {spec}, and was given {found}.")
        return stores

    def pack(self, stream: str, rows: NDArray[np.float16], lengths: Integers) -> Packed:
        packed = Packed(to_device(rows, self.device).float(), Packing(lengths, self.device))
        if not self.features[stream].unit_length:
            return packed
        # Elements of about 1, or the positions that are added to them would drown them.
        return Packed(packed.normalized().values * rows.shape[1] ** 0.5, packed.packing)

    def read(self, events: Events, which: Integers, counts: Integers) -> Streams:
        """The prefixes of some events. `counts` (prefixes, streams) gives their rows."""
        return {
            name: self.pack(name, stream.read(which, lengths), lengths)
            for (name, stream), lengths in zip(events.streams.items(), counts.T, strict=True)
        }

    def probabilities(self, encoded: Streams) -> Floats:
        """In double precision, where a confident detector's probabilities still differ from 1 and from each other."""
        assert self.network.detector, "a teacher has no detector"
        return self.network.detector(encoded).double().sigmoid().cpu().numpy()

    def search(self, encoded: Streams) -> list[list[int]]:
        state, search = DecoderState(self.network.remember(encoded)), self.recipe.search
        limits = torch.full((len(state.visible),), search.max_tokens, device=self.device)
        found = beam_search(self.network.step, state, limits, beam=search.beam, start=START, end=END)
        return [hypothesis.tokens for hypothesis in found]

    @torch.no_grad()
    def generate(self, events: Events, which: Integers, counts: Integers) -> list[list[int]]:
        """The token ids of each prefix's caption."""
        captions: dict[int, list[int]] = {}
        for batch, encoded in self._encode(events, which, counts):
            captions.update(zip(batch.tolist(), self.search(encoded), strict=True))
        return [captions[number] for number in range(len(which))]

    def caption(self, events: Events, chosen: Integers) -> list[str]:
        """The caption at each of the `chosen` polls. One that is chosen again is captioned once."""
        polls = events.polls
        distinct, places = np.unique(chosen, return_inverse=True)
        owners = np.searchsorted(polls.bounds, distinct, side="right") - 1
        texts = [self.tokenizer.decode(ids) for ids in self.generate(events, owners, polls.counts[distinct])]
        return [texts[place] for place in places]

    @torch.no_grad()
    def detect(self, events: Events, stop_above: float = 1) -> Floats:
        """The detector's probability at every poll, up to each event's first above `stop_above`. Later ones are 0.

        All events take their k-th poll together, so the prefixes of a batch are of nearly one length.
        """
        polls = events.polls
        probabilities = np.zeros(len(polls.times))
        waiting, current = np.arange(len(events)), polls.bounds[:-1]
        while len(waiting):
            for batch, encoded in self._encode(events, waiting, polls.counts[current]):
                probabilities[current[batch]] = self.probabilities(encoded)
            goes_on = (probabilities[current] <= stop_above) & (current + 1 < polls.bounds[waiting + 1])
            waiting, current = waiting[goes_on], current[goes_on] + 1
        return probabilities

    def levels(self, policy: Policy, events: Events, probabilities: Floats | None = None) -> Floats:
        """A policy's level at every poll. `probabilities` are a student's."""

        def draft(poll: int) -> str:
            return self.caption(events, np.array([poll]))[0]

        return events.levels(policy, events.polls, draft, probabilities)

    def _encode(self, events: Events, which: Integers, counts: Integers) -> Iterator[tuple[Integers, Streams]]:
        """Batches of prefixes of like length, longest first: their numbers, and their encodings."""
        sizes = counts.sum(axis=1)
        order = np.argsort(-sizes, kind="stable")
        while len(order):
            room = int(np.clip(BATCH_ROWS[self.device.type] // sizes[order[0]], 1, MAX_BATCH))
            batch, order = order[:room], order[room:]
            yield batch, self.network.encode(self.read(events, which[batch], counts[batch]))
