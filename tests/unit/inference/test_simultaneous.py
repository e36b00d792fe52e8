"""Simultaneous translation: nothing written may depend on what has not arrived."""

import importlib
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import torch
from toys import MODELS, SHAPES, VIDEO_WIDTH, VOCABULARY, lively_network, save_translator, tiny_recipe

from vidgloss import load_model
from vidgloss.artifacts.tokens import END, START, Sentences
from vidgloss.catalog.simultaneous import WRITING_POLICIES
from vidgloss.errors import UserError
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.simultaneous import Draft, Interpreter, Strategy, Utterance
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import search_tokens
from vidgloss.inference.writing import Drafted
from vidgloss.nn.packing import Packed
from vidgloss.text.tokenizers import PieceTokenizer
from vidgloss.text.words import split_words

ARCHITECTURES = [*MODELS, *SHAPES, "gru"]
LEVELS = {"wait-k": 2, "agreement": 2, "confidence": 0.01}
FRAMES = 12


class Letters:
    """Tokens of which some begin a word and some continue one, and one spells two letters."""

    SPELT = ("", "", "", "▁a", "▁b", "▁c", "▁d", "▁e", "▁f", "▁g", "x", "yz", "▁h")

    def pieces(self):
        return list(self.SPELT)

    def encode(self, texts):
        return [[self.SPELT.index(f"▁{word}") for word in text.split()] for text in texts]

    def decode(self, ids):
        return "".join(self.SPELT[number] for number in ids).replace("▁", " ").strip()


def interpreter_of(model, target="de", prefixes=0, **search):
    recipe = tiny_recipe("transformer" if model == "gru" else model, 1, 7, {"prefixes": prefixes})
    recipe = recipe.model_copy(update={"search": recipe.search.model_copy(update=search)})
    if model == "gru":  # the plug-in, which has only forward, start and step
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(Path(__file__).parents[3] / "examples/plugin")
            plugin = importlib.import_module("vidgloss_example.gru")
        torch.manual_seed(1)
        network = plugin.Gru(plugin.GruSettings(kind="gru", width=16), VOCABULARY, VIDEO_WIDTH).eval()
        torch.nn.init.normal_(network.logits.weight)
    else:
        network = lively_network(recipe)
    return Interpreter(Decoder(network, recipe.search), recipe, Letters(), ["en", target])


def random_texts(random, count, least=1, most=8):
    return [" ".join(random.choice([*"abcdefg"], random.integers(least, most + 1))) for _ in range(count)]


def random_rows(random, count):
    return random.normal(size=(count * FRAMES, VIDEO_WIDTH)).astype(np.float32)


def translated(interpreter, strategies, texts, rows):
    """By each strategy, all in one batch. Each text has FRAMES rows, of which one comes with each word."""
    sources = [split_words(text, "en") for text in texts]
    found = [
        [Utterance(each.new_rule(), "", words, True, FRAMES * n, [*range(1, 99)]) for n, words in enumerate(sources)]
        for each in strategies
    ]
    list(interpreter.follow([*chain(*found)], rows if interpreter.recipe.uses_video else None))
    return found


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_what_is_written_does_not_depend_on_later_words_or_frames(model):
    random, interpreter, count, shared = np.random.default_rng(0), interpreter_of(model, prefixes=0.5), 8, 3
    beginnings, rows = random_texts(random, count, shared, shared), random_rows(random, count)
    other_rows = np.where((np.arange(len(rows)) % FRAMES < shared)[:, None], rows, random_rows(random, count))
    texts = [*map(" ".join, zip(beginnings * 2, random_texts(random, 2 * count, 1, 2), strict=True))]
    strategies = [Strategy(policy, LEVELS[policy]) for policy in WRITING_POLICIES]
    for found in translated(interpreter, strategies, texts, np.concatenate([rows, other_rows])):
        early = [[word for word in each.words if word.delay <= shared] for each in found]
        assert early[:count] == early[count:] and any(early)
        assert [each.words for each in found[:count]] != [each.words for each in found[count:]]


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_waiting_for_the_whole_sentence_is_greedy_offline_translation(model):
    random, interpreter = np.random.default_rng(1), interpreter_of(model, prefixes=0.5, guidance=1.5)
    texts, rows = random_texts(random, 10, most=5), random_rows(random, 10)
    text = Sentences.of(Letters().encode(texts))
    clips = Clips(rows, FRAMES * np.arange(10), text.lengths - 1, np.arange(10), False)
    sources = Sources(text, clips if interpreter.recipe.uses_video else None)
    expected = search_tokens(interpreter.decoder, interpreter.recipe, sources)
    assert len({*map(tuple, expected)}) > 1
    for found in translated(interpreter, [Strategy(policy, wait=99) for policy in WRITING_POLICIES], texts, rows):
        assert [each.text for each in found] == [Letters().decode(tokens) for tokens in expected]
        assert all(word.delay == len(each.source) for each in found for word in each.words)


@torch.no_grad()
def plain_wait_k(interpreter, text, rows, k):
    """One sentence and one token at a time, each by teacher forcing from nothing."""
    source, letters, cpu, tokens, delays = Letters().encode([text])[0], Letters(), torch.device("cpu"), [], []
    begins = torch.tensor([piece.startswith("▁") or n == END for n, piece in enumerate(letters.SPELT)])
    for read, final in [*((n, False) for n in range(1, len(source) + 1)), (len(source), True)]:
        clips = Clips(rows, *np.array([[0], [read], [0]]), False) if interpreter.recipe.uses_video else None
        inputs, draft = Sources(Sentences.of([source[:read]]), clips).batch(np.arange(1), cpu, 99), [*tokens]
        while len(draft) < interpreter.recipe.search.max_tokens and (final or len(delays) <= read - k):
            previous = Packed.gather(np.array([START, *draft]), np.array([0]), np.array([len(draft) + 1]), cpu)
            logits = interpreter.decoder.network(inputs, previous)[-1]
            token = int(
                (logits.where(begins[: len(logits)], -torch.inf) if draft and draft == tokens else logits).argmax()
            )
            if begins[token] and len(words := letters.decode(draft).split()) > len(delays):
                tokens, delays = [*draft], [*delays, read]
            if token == END:
                break
            draft.append(token)
    words = letters.decode(draft).split()
    return list(zip(words, delays + [read] * (len(words) - len(delays)), strict=True))


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_batches_that_resume_equal_a_plain_loop(model):
    random, interpreter = np.random.default_rng(2), interpreter_of(model)
    texts, rows = random_texts(random, 3, 3, 4), random_rows(random, 3)
    for n, found in enumerate(translated(interpreter, [Strategy(wait=2)], texts, rows)[0]):
        assert [word[:2] for word in found.words] == plain_wait_k(interpreter, texts[n], rows[FRAMES * n :], 2)


def test_reading_a_word_takes_one_pass_over_what_is_written(monkeypatch):
    interpreter, rows = interpreter_of("t5"), random_rows(np.random.default_rng(0), 1)
    utterance = Utterance(Strategy(wait=1).new_rule(), "", [" a"], frames=[1], tokens=[3, 4, 5, 6, 7, 8])
    steps, step = [], interpreter.decoder.step
    monkeypatch.setattr(
        interpreter.decoder, "step", lambda tokens, state: steps.append(len(tokens)) or step(tokens, state)
    )
    list(interpreter.follow([utterance], rows))
    assert steps[0] == 7 and set(steps[1:]) <= {1}


def test_characters_that_share_a_token_keep_their_own_turns():
    random, interpreter = np.random.default_rng(3), interpreter_of("gru", target="zh")
    (found,) = translated(interpreter, [Strategy(wait=2)], random_texts(random, 40, 6), random_rows(random, 40))
    assert any(11 in each.tokens[:4] for each in found)
    for each in found:
        assert each.text == Letters().decode(each.tokens)
        assert all(len(word.text) == 1 and word.delay >= min(2 + n, each.read) for n, word in enumerate(each.words))


@pytest.mark.parametrize(
    ("language", "text", "whole"),
    [
        ("zh", "男人 和狗", [*"男人和狗"]),
        ("zh", "男人。", [*"男人"]),
        ("de", "Ein Mann.", ["Ein"]),
        ("de", "Dr. No", ["Dr.", "No"]),
    ],
)
def test_a_draft_holds_whole_characters_and_no_last_full_stop(language, text, whole):
    tokenizer = PieceTokenizer.train(["Ein Mann. Dr. No 。"], 300)  # which spells Chinese in bytes
    draft = Draft(
        Utterance(Strategy(wait=1).new_rule(), "", read=9), Interpreter(None, None, tokenizer, [language]), False
    )
    draft.limit = 99
    assert [draft.take(token, 0) for token in [*tokenizer.encode([text])[0], END]][-2:] == [True, False]
    assert [word.text for word in draft.words] == whole
    assert text.startswith("".join(word.space + word.text for word in draft.words).strip())


def drafted(text, *probabilities):
    return [Drafted(word, p, " ", 0) for word, p in zip(text.split(), probabilities or [1] * 9, strict=False)]


def test_each_policy_on_known_drafts():
    assert [Strategy(wait=3).new_rule().allowed(read) for read in (2, 3, 4)] == [0, 1, 2]
    assert [Strategy(wait=2, pace=1.5).new_rule().allowed(read) for read in (1, 2, 3, 4)] == [0, 2, 3, 5]
    rule = Strategy("agreement").new_rule()
    turns = [(1, 0, "ein mann"), (2, 0, "eine frau sitzt"), (3, 0, "eine frau steht da"), (4, 2, "steht im park")]
    assert [rule.accepted(read, written, drafted(text)) for read, written, text in turns] == [0, 0, 2, 1]
    rule, draft = Strategy("confidence", 0.6).new_rule(), drafted("a b c", 0.9, 0.5, 0.9)
    assert rule.accepted(5, 0, draft) == 1
    assert [rule.wants_more(5, 0, draft[:length]) for length in (0, 1, 2)] == [True, True, False]


def test_python_gives_each_word_before_it_asks_for_the_next(tmp_path):
    model, heard = load_model(save_translator(tmp_path / "model", "conformer")), []
    rows = random_rows(np.random.default_rng(0), 1)

    def speaker():
        for number, word in enumerate("abcdef", 1):
            heard.append(word)
            yield word, 0.4 * number

    def said(rows):
        heard.clear()
        return [(word, len(heard)) for word in model.translate_simultaneously(speaker(), rows, wait=2)]

    with pytest.warns(match="was cut"):
        words, changed = said(rows), said(np.concatenate([rows[:6], -9 * rows[6:]]))
    assert words[0][1] == 2 and all(word.delay == count for word, count in words)
    assert [each for each in words if each[1] <= 3] == [each for each in changed if each[1] <= 3] and words != changed
    for mistake in (
        {"wait": 0},
        {"wait": 1.5},
        {"policy": "detector"},
        {"policy": "confidence", "level": 2},
        {"pace": 0},
    ):
        with pytest.raises(UserError):
            model.translate_simultaneously("a b", rows, **mistake)
    with pytest.raises(UserError, match=r"\(text, seconds\)"):
        list(model.translate_simultaneously([("a", "soon")], rows))
