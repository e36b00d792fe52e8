"""Chinese for English sentences from a translator on this machine, through a durable cache."""

import logging
import warnings
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path

from tqdm import tqdm

from vidgloss.artifacts.files import digest
from vidgloss.artifacts.journal import Journal
from vidgloss.corpora.machine_translation import HAN, REJECTIONS_IN_A_ROW, has_words, one_line
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

PORTION = 1024  # sentences between two saves. The translator batches them by length

Translate = Callable[[Sequence[str]], list[str]]


def translate_locally(sentences: Sequence[str], translate: Translate, edition: object, cache: Path) -> list[str | None]:
    """The translation of each sentence. Those that the same `edition` of the translator has made are not made again."""
    journal = Journal(cache / "translations-local" / f"en-zh-{digest(edition)}")
    # In the order of their hashes, so that each portion is a fair sample.
    wanted = sorted({text for text in sentences if has_words(text)} - journal.entries.keys(), key=digest)
    logger.info("Sentences to translate: %d. Already cached: %d.", len(wanted), len(journal.entries))
    with tqdm(total=len(wanted), unit=" sentences", disable=None) as progress:
        for portion in batched(wanted, PORTION, strict=False):
            answers = dict(zip(portion, _answers(translate, portion), strict=True))
            if len(portion) >= REJECTIONS_IN_A_ROW and not any(map(HAN.search, filter(None, answers.values()))):
                raise UserError(
                    f"The translator gave no Chinese for {len(portion):,} sentences in a row. "
                    "Set mad.translation.engine to a model that translates English into Chinese."
                )
            journal.record({text: answer for text, answer in answers.items() if answer is not None})
            progress.update(len(portion))
    return [journal.entries.get(text) for text in sentences]


def _answers(translate: Translate, sentences: Sequence[str]) -> Sequence[str | None]:
    """None for a sentence that the translator refuses, such as a very long one. Halving finds it."""
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            answers = [one_line(answer) for answer in translate(list(sentences))]
    except UserError as error:
        if half := len(sentences) // 2:
            return [*_answers(translate, sentences[:half]), *_answers(translate, sentences[half:])]
        logger.warning("%r is left out: %s", sentences[0][:40], error)
        return [None]
    if warned:
        logger.warning("%d of %d sentences had a problem, such as: %s", len(warned), len(sentences), warned[0].message)
    return answers
