"""A published translator's tokenizer, with the interface of our own.

Its end token trades ids with END, and one more id after all of the model's stands for the mask.
"""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vidgloss.artifacts.files import read_metadata, write_metadata
from vidgloss.artifacts.tokens import END
from vidgloss.text.masking import MASK
from vidgloss.text.prompts import language_tokens

VERSION = 1


def read_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*sacremoses")  # Marian asks for it, and tokenises without it
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)


class PublishedTokenizer:
    FILE = "published_tokenizer.json"

    def __init__(self, theirs: Any, tokens: int, target: str) -> None:
        """`tokens` is how many the model has, which may be more than its tokenizer does."""
        self.theirs, self.mask, self.target = theirs, tokens, target
        self._traded = {END: theirs.eos_token_id, theirs.eos_token_id: END}

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_metadata(folder / cls.FILE, "published tokenizer", VERSION)
        return cls(read_tokenizer(folder / "tokenizer"), saved["tokens"], saved["target"])

    def __len__(self) -> int:
        return self.mask + 1

    def traded(self, ids: Iterable[int]) -> list[int]:
        """Our ids for the model's, or the model's for ours."""
        return [self._traded.get(number, number) for number in ids]

    def encode(self, sentences: Sequence[str], language: str | None = None) -> list[list[int]]:
        """As sources, unless `language` is the target's. Text that spells a special token, such as </s>, is text."""
        parts = [[sentence] if language == self.target else sentence.split(MASK) for sentence in sentences]
        if not (texts := [" ".join(part.split()) for each in parts for part in each]):
            return []
        side = {"text_target" if language == self.target and hasattr(self.theirs, "spm_target") else "text": texts}
        found = iter(self.theirs(**side, add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids)
        unknown = {self.theirs.eos_token_id: self.theirs.unk_token_id}  # where "</s>" is also an ordinary piece
        encoded = []
        for each in parts:
            ids = [number for _ in each for number in (*next(found), self.mask)][:-1]
            encoded.append(self.traded(unknown.get(number, number) for number in ids))
        return encoded

    def decode(self, ids: Sequence[int]) -> str:
        """One line of text, without unknown and special tokens."""
        parts: list[list[int]] = [[]]
        for number in self.traded(ids):
            if number == self.mask:
                parts.append([])
            elif number not in self._unwritten:
                parts[-1].append(number)
        return " ".join(f" {MASK} ".join(map(self.theirs.decode, parts)).split())

    def pieces(self) -> list[str]:
        spelt = {number: piece for piece, number in self.theirs.get_vocab().items() if number not in self._unwritten}
        return [spelt.get(number, "") for number in self.traded(range(self.mask))] + [f"▁{MASK}"]

    def save(self, folder: Path) -> None:
        self.theirs.save_pretrained(folder / "tokenizer")
        write_metadata(folder / self.FILE, "published tokenizer", VERSION, {"tokens": self.mask, "target": self.target})

    @cached_property
    def _unwritten(self) -> set[int]:
        spare = range(max(self.theirs.get_vocab().values()) + 1, self.mask)
        return {*self.theirs.all_special_ids, *language_tokens(self.theirs).values(), *spare}
