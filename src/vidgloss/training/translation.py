"""What the trainer needs in order to teach translation: batches, the loss, and validation by chrF."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from vidgloss.artifacts.tokens import Sentences
from vidgloss.errors import UserError
from vidgloss.evaluation.translation import chrf
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_tokens
from vidgloss.nn.batching import Indices, shuffled_batches
from vidgloss.nn.network import Inputs, Network
from vidgloss.runs import Run, languages_of
from vidgloss.settings.recipes import SearchSettings, TranslationRecipe
from vidgloss.text.masking import MASK
from vidgloss.text.tokenizers import Tokenizer
from vidgloss.text.words import word_boundaries
from vidgloss.training.losses import Forced, token_loss
from vidgloss.training.prefixes import with_prefixes
from vidgloss.training.source_masking import with_masked_ends
from vidgloss.training.trainer import Task

Batch = tuple[Inputs, Forced]
VALIDATION_BEAM = 5  # the paper's


@dataclass(frozen=True)
class Pairs:
    sources: Sources
    targets: Sentences
    clip_of: Indices | None = None  # given also for a text-only model, so that all models get the same batches

    def fitting(self, max_positions: int) -> Indices:
        """The pairs that are short enough for the model."""
        return np.flatnonzero(np.maximum(self.sources.text.lengths, self.targets.lengths) <= max_positions)


def translation_task(
    name: str,
    network: Network,
    recipe: TranslationRecipe,
    tokenizer: Tokenizer,
    train: Pairs,
    validation: Pairs,
    references: Sequence[str],
) -> Task[Batch]:
    """`references` are the validation split's raw target sentences."""
    settings, positions = recipe.training, recipe.max_positions
    device = next(network.parameters()).device
    examples, checked = train.fitting(positions), validation.fitting(positions)
    if not len(examples) or not len(checked):
        raise UserError(f"{name} has no training or no validation pairs of at most {positions} tokens.")
    if len(checked) > settings.validation_size:
        checked = np.sort(np.random.default_rng(0).choice(checked, settings.validation_size, replace=False))
    checked_references = [references[number] for number in checked]
    # Not the recipe's own search, which can then change with no new training.
    search = SearchSettings(
        beam=settings.validation_beam or VALIDATION_BEAM, max_tokens=positions, precision=settings.precision
    )
    validating = recipe.model_copy(update={"search": search})
    boundaries = word_boundaries(tokenizer, languages_of(Run.parse(name).pair)[0]) if settings.prefixes else None

    def plan(random: np.random.Generator) -> list[Indices]:
        groups = train.clip_of if settings.group_by_clip else None
        return shuffled_batches(examples, settings.batch_size, random, groups)

    def load(batch: Indices, random: np.random.Generator) -> Batch:
        sources, rows = train.sources, batch
        if boundaries is not None:
            sources, rows = with_prefixes(sources, batch, settings.prefixes, boundaries, random), np.arange(len(batch))
        inputs, targets = sources.batch(rows, device, positions), Forced.gather(train.targets, batch, device)
        if settings.source_masking:
            inputs = with_masked_ends(inputs, settings.source_masking, tokenizer.encode([MASK])[0][-1], random)
        return inputs.read_by(targets.previous), targets

    def objective(batch: Batch) -> Tensor:
        inputs, targets = batch
        return token_loss(network(inputs, targets.previous), targets.labels, settings.label_smoothing)

    def validate() -> dict[str, float]:
        outputs = search_tokens(network, validating, validation.sources, checked)
        return {"chrf": chrf([tokenizer.decode(tokens) for tokens in outputs], checked_references)}

    return Task(name, plan, load, objective, validate, "chrf", replayable=recipe.entry.replayable)
