"""The names of translation runs. A run's path says what it was trained on, never which table wants it."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

from vidgloss.catalog.models import MODELS

TEXT_ONLY = "-text"  # the suffix of a stage that leaves its corpus's video out, as in "mad-text"
UNMASKED_CORPORA = ("opensubtitles",)
TEXT_CORPORA = ("opensubtitles",)


def languages_of(pair: str) -> tuple[str, str]:
    """The source and target languages of a pair such as "en-zh"."""
    if not (match := re.fullmatch(r"(\w+)-(\w+)", pair)) or match[1] == match[2]:
        raise ValueError(f"'{pair}' is not a language pair. Write two codes, as in en-zh, en-pt_BR or en_masked-en.")
    return match[1], match[2]


@dataclass(frozen=True)
class Mask:
    """Which source words are hidden: "none", or a place and a percentage, such as "end15" or "random30"."""

    place: str = "none"
    percent: int = 0

    @classmethod
    def parse(cls, name: str) -> Self:
        if name == "none":
            return cls()
        if not (match := re.fullmatch(r"(end|random)([1-9][0-9]?|100)", name)):
            raise ValueError(f"'{name}' is not a mask. Write none, or end or random and a percentage, such as end15.")
        return cls(match[1], int(match[2]))

    def __str__(self) -> str:
        return f"{self.place}{self.percent}" if self.percent else "none"


@dataclass(frozen=True, order=True)
class Run:
    """One trained translation model, such as en-zh/conformer/end30/mad+vatex."""

    pair: str
    model: str
    mask: str
    stages: tuple[str, ...]
    repeat: int = 1  # which of the study's seeds
    text_only: bool = field(default=False, compare=False)  # a study says this of the models that its settings define
    given: bool = field(default=False, compare=False)  # someone else's system: it has predictions, and no model

    @classmethod
    def parse(cls, name: str) -> Self:
        pair, model, mask, rest = name.split("/")
        stages, _, repeat = rest.partition(".seed")
        return cls(pair, model, mask, tuple(stages.split("+")), int(repeat or 1))

    def __str__(self) -> str:
        suffix = f".seed{self.repeat}" if self.repeat > 1 else ""
        return f"{self.pair}/{self.model}/{self.mask}/{'+'.join(self.stages)}{suffix}"

    @property
    def corpus(self) -> str:
        """The corpus of the last stage, which is what this run itself trains on."""
        return self.stages[-1].removesuffix(TEXT_ONLY)

    @property
    def text_model(self) -> str:
        """The model that does its text-only pretraining."""
        return (MODELS[self.model].text_model if self.model in MODELS else None) or self.model

    @property
    def is_text_model(self) -> bool:
        return self.text_only or (self.model in MODELS and MODELS[self.model].text_model == self.model)

    @property
    def sees_video(self) -> bool:
        return not (
            self.is_text_model or all(stage.endswith(TEXT_ONLY) or stage in TEXT_CORPORA for stage in self.stages)
        )

    def canonical(self) -> Self:
        """The one name shared by all runs that would train the same weights."""
        run = self if self.sees_video else replace(self, model=self.text_model)
        if run.is_text_model:
            run = replace(run, stages=tuple(stage.removesuffix(TEXT_ONLY) for stage in run.stages))
        if all(stage in UNMASKED_CORPORA for stage in run.stages):
            run = replace(run, mask="none")
        return run

    @property
    def parent(self) -> Self | None:
        """The run whose weights this one starts from."""
        return replace(self, stages=self.stages[:-1]).canonical() if len(self.stages) > 1 else None

    @property
    def lineage(self) -> list[Self]:
        """This run's ancestors, oldest first, and then itself."""
        return [*(self.parent.lineage if self.parent else []), self]
