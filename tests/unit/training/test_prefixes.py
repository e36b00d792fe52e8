import numpy as np
from toys import tiny_recipe

from vidgloss.artifacts.tokens import END, Sentences
from vidgloss.inference.sources import Clips, Sources
from vidgloss.text.tokenizers import PieceTokenizer
from vidgloss.text.words import word_boundaries
from vidgloss.training.prefixes import with_prefixes

TEXTS = ["Two women sit outside.", "", "Children run."]


def test_a_prefix_is_whole_words_with_no_end_token_and_the_frames_so_far():
    tokenizer = PieceTokenizer.train(["To wo men s it out"], 300)
    clips = Clips(np.zeros((13, 1)), np.array([0, 12]), np.array([12, 1]), np.array([0, 1, 1]), False)
    sources, batch = Sources(Sentences.of(tokenizer.encode(TEXTS)), clips), np.tile([2, 1, 0], 200)
    cut = with_prefixes(sources, batch, 0.7, word_boundaries(tokenizer, "en"), np.random.default_rng(0))
    seen = []
    for first, length, clip in zip(cut.text.first, cut.text.lengths, cut.clips.of_sentence, strict=True):
        tokens = cut.text.ids[first + 1 : first + 1 + length].tolist()
        seen.append((tokenizer.decode(tokens), tokens[-1] == END, cut.clips.lengths[clip]))
    words = TEXTS[0].split()
    prefixes = {(" ".join(words[:read]), False, frames) for read in (1, 2, 3, 4) for frames in (3 * read, 12)}
    whole = {(TEXTS[0], True, 12), ("", True, 1), (TEXTS[2], True, 1)}
    assert set(seen) == prefixes | whole | {("Children", False, 1), (TEXTS[2], False, 1)}
    assert 0.6 < np.mean([not ended for text, ended, _ in seen if text]) < 0.8
    assert clips.lengths.tolist() == [12, 1] and sources.text[0] == tokenizer.encode(TEXTS)[0]


def test_a_recipe_without_prefixes_keeps_its_runs():
    assert "prefixes" not in tiny_recipe("text").model_dump()["training"]
