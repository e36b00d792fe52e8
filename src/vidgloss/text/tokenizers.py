"""Two tokenizers with one interface: SentencePiece pieces, and lower-cased whole words."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import sentencepiece

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import read_metadata, write_metadata
from vidgloss.artifacts.tokens import END, START, UNKNOWN
from vidgloss.errors import UserError
from vidgloss.settings.machine import allowed_threads
from vidgloss.text.masking import MASK
from vidgloss.text.published_tokenizer import PublishedTokenizer

VERSION = 1
SPACE_MARK = "▁"  # what SentencePiece writes for a space
WIDE = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"  # Chinese and Japanese characters and punctuation
WORD = re.compile(rf"{MASK}|[^\W{WIDE}]+(?:['’-][^\W{WIDE}]+)*|\S")
NEEDLESS_SPACE = re.compile(rf" (?=[{WIDE}.,!?;:%)])|(?<=[{WIDE}(]) ")


class PieceTokenizer:
    FILE = "tokenizer.model"

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def train(cls, sentences: Iterable[str], pieces: int) -> Self:
        """A BPE model of at most `pieces` pieces, which reproduces any text apart from runs of spaces."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sentences),
                model_writer=model,
                model_type="bpe",
                vocab_size=pieces,
                hard_vocab_limit=False,
                byte_fallback=True,
                normalization_rule_name="identity",  # the default rewrites Chinese punctuation
                user_defined_symbols=[SPACE_MARK + MASK, MASK],  # one piece, after a space or not
                unk_id=UNKNOWN,
                bos_id=START,
                eos_id=END,
                num_threads=1,  # the number is stored in the model, whose bytes must not depend on the machine
                minloglevel=2,
            )
        except RuntimeError as error:
            if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
                raise UserError(
                    f"The text's characters alone need {needed[1]} pieces. Raise tokenizer.pieces."
                ) from None
            raise UserError(f"The tokenizer cannot be trained on this text: {error}") from None
        return cls(model.getvalue())

    def __len__(self) -> int:
        return len(self._processor)

    def encode(self, sentences: Sequence[str], language: str | None = None) -> list[list[int]]:
        return self._processor.encode(list(sentences), num_threads=allowed_threads())

    def decode(self, ids: Sequence[int]) -> str:
        """One line of text, even if the ids spell a line break."""
        return " ".join(self._processor.decode(list(ids)).splitlines())

    def pieces(self) -> list[str]:
        """How each token is spelt. One that follows a space begins with SPACE_MARK."""
        return self._processor.id_to_piece(list(range(len(self))))

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self._model)


class WordTokenizer:
    """Lower-cased words and punctuation marks. Each Chinese character is a word."""

    FILE = "vocabulary.json"

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self._ids = {word: number for number, word in enumerate(words)}

    @classmethod
    def train(cls, sentences: Iterable[str], min_count: int = 1) -> Self:
        counts = Counter(word for sentence in sentences for word in cls.split(sentence) if word != MASK)
        frequent = sorted((-count, word) for word, count in counts.items() if count >= min_count)
        return cls(["<unk>", "<s>", "</s>", MASK, *(word for _, word in frequent)])

    @staticmethod
    def split(sentence: str) -> list[str]:
        return WORD.findall(sentence.lower())

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, sentences: Sequence[str], language: str | None = None) -> list[list[int]]:
        return [[self._ids.get(word, UNKNOWN) for word in self.split(sentence)] for sentence in sentences]

    def decode(self, ids: Sequence[int]) -> str:
        """Unknown words are left out."""
        return NEEDLESS_SPACE.sub("", " ".join(self.words[number] for number in ids if number > END))

    def pieces(self) -> list[str]:
        spelt = [word if NEEDLESS_SPACE.match(f" {word}") else SPACE_MARK + word for word in self.words]
        return [""] * (END + 1) + spelt[END + 1 :]

    def save(self, folder: Path) -> None:
        write_metadata(folder / self.FILE, "vocabulary", VERSION, {"words": self.words})


Tokenizer = PieceTokenizer | WordTokenizer | PublishedTokenizer


def load_tokenizer(folder: Path) -> Tokenizer:
    """The tokenizer that was saved in `folder`, such as a model's."""
    verify_checksums(folder)
    if (folder / PublishedTokenizer.FILE).exists():
        return PublishedTokenizer.load(folder)
    if (folder / WordTokenizer.FILE).exists():
        return WordTokenizer(read_metadata(folder / WordTokenizer.FILE, "vocabulary", VERSION)["words"])
    try:
        return PieceTokenizer((folder / PieceTokenizer.FILE).read_bytes())
    except RuntimeError:
        raise UserError(f"{folder / PieceTokenizer.FILE} is damaged. Copy or build it again.") from None
