"""Wait-k with t5-small's real weights, against transformers decoding each prefix afresh in batches."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.measuring import Measured, Meter, Mismatch, Setup
from benchmarks.pretrained import MODEL, sentence_pairs, their_model
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.simultaneous import FULL_STOPS, Interpreter, Strategy, Utterance
from vidgloss.inference.translation import LENGTH_RATIO, LENGTH_SLACK
from vidgloss.inference.translator import Translator
from vidgloss.text.sentences import CLOSERS
from vidgloss.text.tokenizers import SPACE_MARK
from vidgloss.text.words import split_words

K = 3
Written = list[tuple[str, int]]  # each word, with its delay


def wait_k(setup: Setup) -> Measured:
    translator = Translator(MODEL, setup.device, pair="en-de")
    english, _ = sentence_pairs(setup.pick(cpu=96, gpu=2000, tiny=2))
    english = [" ".join(text.split()[: setup.pick(cpu=999, gpu=999, tiny=4)]) for text in english]
    float32 = translator.recipe.search.model_copy(update={"precision": "float32"})
    exact = replace(translator.interpreter, decoder=Decoder(translator.network, float32))
    ours, theirs = (
        partial(_ours, translator.interpreter),
        Afresh(*their_model(setup), setup.pick(cpu=32, gpu=512, tiny=2)),
    )
    for warm_up in (ours, theirs.translate):
        warm_up(english if setup.on_gpu else [" ".join(english[0].split()[:K])])

    mine, baseline, precise = Meter(setup), Meter(setup), Meter(setup)
    found = mine.time(len(english), ours, english)
    expected = baseline.time(len(english), theirs.translate, english)
    mine.time(len(english), ours, english)
    for one, other in zip(precise.time(len(english), _ours, exact, english), expected, strict=True):
        if one != other:
            raise Mismatch(f"in float32 vidgloss writes {one}, and the baseline {other}")
    same = np.mean([one == other for one, other in zip(found, expected, strict=True)])
    note = f"wait-{K}; {same:.0%} as in float32, which is {precise.rate / baseline.rate:.1f} times the baseline"
    return Measured(mine.rate, baseline.rate, None, note, translator.decoder.precision)


def _ours(interpreter: Interpreter, texts: list[str]) -> list[Written]:
    utterances = [Utterance(Strategy(wait=K).new_rule(), "", split_words(text, "en"), ended=True) for text in texts]
    list(interpreter.follow(utterances))
    return [[(word.text, word.delay) for word in utterance.words] for utterance in utterances]


class Afresh:
    """For each source word, one `generate`, which reads what is written in one pass and stops after the words due."""

    def __init__(self, model: Any, tokenizer: Any, prompt: str, batch_size: int) -> None:
        self.model, self.tokenizer, self.prompt, self.batch_size = model, tokenizer, prompt, batch_size
        self.end, self.prompt_length = tokenizer.eos_token_id, len(tokenizer(prompt).input_ids) - 1
        starts = [number for piece, number in tokenizer.get_vocab().items() if piece.startswith(SPACE_MARK)]
        self.boundaries = {*starts, self.end}
        self.barred = torch.full((model.config.vocab_size,), -torch.inf, device=model.device)
        self.barred[[*self.boundaries]] = 0

    def translate(self, texts: list[str]) -> list[Written]:
        sources = [text.split() for text in texts]
        tokens, words = [list[int]() for _ in texts], [Written() for _ in texts]
        for read in [*range(K, max(map(len, sources))), None]:  # None: every sentence's last word
            going = [n for n, source in enumerate(sources) if read is None or read < len(source)]
            going.sort(key=lambda n: len(tokens[n]))
            for first in range(0, len(going), self.batch_size):
                batch = going[first : first + self.batch_size]
                due = [read and read - K + 1 - len(words[n]) for n in batch]
                found = self._generate([" ".join(sources[n][:read]) for n in batch], [tokens[n] for n in batch], due)
                for n, new, count in zip(batch, found, due, strict=True):
                    if read is None:
                        rest = self.tokenizer.decode(new, skip_special_tokens=True).split()
                        words[n] += [(word, len(sources[n])) for word in rest]
                    elif whole := self._whole_words(new)[:count]:
                        words[n] += [(word, read) for word, _ in whole]
                        tokens[n] += new[: whole[-1][1]]
        return words

    def _generate(self, prefixes: list[str], written: list[list[int]], due: list[int | None]) -> list[list[int]]:
        device, width = self.model.device, 1 + max(map(len, written))
        inputs = self.tokenizer([self.prompt + text for text in prefixes], padding=True, return_tensors="pt").to(device)
        limits = LENGTH_RATIO * (inputs.attention_mask.sum(dim=1) - self.prompt_length) + LENGTH_SLACK
        room = [limit - len(row) for limit, row in zip(limits.tolist(), written, strict=True)]
        # Padded on the left, which T5's relative positions allow. Its start token is its padding.
        previous = torch.tensor([[0] * (width - len(row)) + row for row in written], device=device)
        seen = torch.tensor([[0] * (width - len(row) - 1) + [1] * (len(row) + 1) for row in written], device=device)
        after_word = torch.tensor([bool(row) for row in written], device=device)[:, None]

        def keep_last_word(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            return (scores + self.barred).where(after_word, scores) if ids.shape[1] == width else scores

        def has_enough(ids: torch.Tensor, scores: torch.Tensor, **_: Any) -> torch.Tensor:
            rows = zip(ids[:, width:].tolist(), due, room, strict=True)
            done = [
                len(new) >= most or bool(count and len(self._whole_words(new)) >= count) for new, count, most in rows
            ]
            return torch.tensor(done, device=device)

        rows = self.model.generate(
            **inputs,
            decoder_input_ids=previous,
            decoder_attention_mask=seen,
            logits_processor=[keep_last_word],
            stopping_criteria=[has_enough],
            max_new_tokens=max(room),
            num_beams=1,
        )
        return [row[:most] for row, most in zip(rows[:, width:].tolist(), room, strict=True)]

    def _whole_words(self, tokens: list[int]) -> list[tuple[str, int]]:
        """Each word that a boundary follows, with where it stops. A last word with a full stop is left out."""
        words, start = [], 0
        for stop, token in enumerate(tokens):
            word = self.tokenizer.decode(tokens[start:stop], True).strip() if token in self.boundaries else ""
            if word and (token != self.end or not word.rstrip(CLOSERS).endswith(FULL_STOPS)):
                words.append((word, start := stop))
            if token == self.end:
                break
        return words
