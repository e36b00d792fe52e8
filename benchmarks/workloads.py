"""Random tokens and features with the lengths of VATEX's sentences and ActivityNet's events, and the recipes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.measuring import Setup
from vidgloss.artifacts.features import FeatureStore, write_features
from vidgloss.artifacts.files import read_json
from vidgloss.artifacts.tokens import END, Sentences
from vidgloss.experiments.recipes import read_recipe_file
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events
from vidgloss.inference.sources import Clips, Sources
from vidgloss.media.encoders import encoder_spec
from vidgloss.nn.batching import Indices
from vidgloss.nn.network import Network, build_network
from vidgloss.settings.base import merged
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.caption_words import caption_words
from vidgloss.text.tokenizers import PieceTokenizer, WordTokenizer
from vidgloss.training.translation import Pairs

ROOT = Path(__file__).resolve().parents[1]
PIECES, LSTM_WORDS, CAPTION_WORDS, TINY_VOCABULARY = 24_000, 13_000, 10_172, 2000
FIRST_PLAIN_TOKEN = 100  # the ids below it are kept for saying a length
CLIP, FRAMES, CAPTIONS_PER_CLIP = encoder_spec("clip-l14"), 50, 5
STREAMS = {"video": encoder_spec("i3d"), "audio": encoder_spec("vggish")}
COMMON_PERIOD = 7.68  # seconds: three rows of I3D, and eight of VGGish
TINY = {
    "width": 64,
    "heads": 2,
    "feed_forward": 64,
    "text_layers": 1,
    "decoder_layers": 2,
    "video_layers": 1,
    "embedding": 16,
    "encoder_width": 8,
    "video_width": 16,
    "attention_width": 16,
    "expansion": 1,
}


def real_samples() -> Path | None:
    folder = Path(os.environ.get("VIDGLOSS_TEST_DATA", ROOT.parent / "shared" / "data"))
    return folder if folder.is_dir() else None


def typical(costs: ArrayLike, count: int) -> Indices:
    """The `count` items that stand for all: of each equal share by cost, the one nearest to that share's mean."""
    values = np.asarray(costs)
    shares = np.array_split(values.argsort(kind="stable"), count)
    return np.array([share[np.abs(values[share] - values[share].mean()).argmin()] for share in shares])


def read_recipe(setup: Setup, model: str, **overrides: Any) -> dict[str, Any]:
    recipe = read_recipe_file(ROOT / "models" / f"{model}.yaml")
    smaller = {key: size for key, size in TINY.items() if setup.tiny and key in recipe["architecture"]}
    return merged(recipe, {"architecture": smaller}, overrides)


def numbered_words(count: int) -> WordTokenizer:
    return WordTokenizer([f"w{number}" for number in range(count)])


def translator(setup: Setup, model: str, **overrides: Any) -> tuple[Network, TranslationRecipe]:
    """A model with random weights, on the CPU."""
    recipe = TranslationRecipe.parse(read_recipe(setup, model, **overrides), model)
    vocabulary = TINY_VOCABULARY if setup.tiny else PIECES if recipe.tokenizer == "pieces" else LSTM_WORDS
    return build_network(recipe.architecture, vocabulary, CLIP.width), recipe


def sentence_lengths(tokenizer: str) -> Indices:
    """(pairs, 2) English and Chinese tokens, clip by clip. Pieces are learned from other clips than those counted."""
    if not (folder := real_samples()):
        means, deviations, correlation = {
            "pieces": ([2.76, 2.31], [0.24, 0.34], 0.42),
            "words": ([2.69, 3.09], [0.22, 0.21], 0.42),
        }[tokenizer]  # of the real lengths' logarithms
        covariance = np.outer(deviations, deviations) * [[1, correlation], [correlation, 1]]
        return np.exp(np.random.default_rng(0).multivariate_normal(means, covariance, 6250)).round().astype(np.int64)
    clips = read_json(folder / "vatex" / "validation_2500.json")
    pairs = [[text for pair in zip(clip["enCap"], clip["chCap"], strict=True) for text in pair] for clip in clips]
    learned, counted = ([text for clip in pairs[first::2] for text in clip] for first in (0, 1))
    splitter = PieceTokenizer.train(learned, PIECES) if tokenizer == "pieces" else WordTokenizer([])
    return np.array([len(tokens) for tokens in splitter.encode(counted)]).reshape(-1, 2)


def vatex_pairs(network: Network, recipe: TranslationRecipe, count: int = 6250) -> Pairs:
    """Each source begins with the id that is END plus the length of its target."""
    random = np.random.default_rng(0)
    lengths = np.resize(sentence_lengths(recipe.tokenizer), (count, 2))
    ids = (FIRST_PLAIN_TOKEN, len(network.get_parameter("embedding.weight")))
    text, targets = (Sentences.of([random.integers(*ids, length).tolist() for length in side]) for side in lengths.T)
    text.ids[text.first + 1] = END + lengths[:, 1]
    clip_of, clips = np.arange(count) // CAPTIONS_PER_CLIP, None
    if recipe.uses_video:
        rows = random_rows(random, int(clip_of[-1] + 1) * FRAMES, CLIP.width)
        clips = Clips.of_spans(rows, clip_of * FRAMES, np.full(count, FRAMES), CLIP.unit_length)
    return Pairs(Sources(text, clips), targets, clip_of)


def random_rows(random: np.random.Generator, count: int, width: int) -> NDArray[np.float16]:
    return random.random((count, width), np.float32).astype(np.float16)


def captioner(setup: Setup, *, student: bool = False) -> CaptionModel:
    """A model with random weights. Its embeddings are frozen, as GloVe's are."""
    recipe = CaptionRecipe.parse(
        read_recipe(setup, "captioner", **({} if student else {"detector": None})), "captioner"
    )
    model = CaptionModel.create(recipe, numbered_words(TINY_VOCABULARY if setup.tiny else CAPTION_WORDS), STREAMS)
    model.network.embedding.requires_grad_(False)
    return model


def event_lengths() -> NDArray[np.float64]:
    """(events, 3) start, end and words."""
    if not (folder := real_samples()):
        random, count = np.random.default_rng(0), 37_000
        seconds = random.gamma(0.9, 39, count)
        words = random.lognormal(2.51, 0.43, count).round().clip(4, 73)
        starts = random.uniform(0, 100, count)
        return np.stack([starts, starts + seconds, words], axis=1)
    videos = read_json(folder / "activitynet" / "train.json").values()
    events = (event for video in videos for event in zip(video["timestamps"], video["sentences"], strict=True))
    return np.array([(start, max(start, end), len(caption_words(text).split())) for (start, end), text in events])


def activitynet_events(setup: Setup, model: CaptionModel, count: int) -> Events:
    """Typical events, each in a video of its own. The last channel of their sound holds their caption's length."""
    random, lengths = np.random.default_rng(0), event_lengths()
    rows = []
    for number, (start, end, words) in enumerate(lengths[typical(lengths[:, 1] - lengths[:, 0], count)]):
        text = model.tokenizer.decode(random.integers(END + 1, len(model.tokenizer), int(words)).tolist())
        first = start % COMMON_PERIOD
        rows.append({"id": number, "media_id": str(number), "start": first, "end": first + end - start, "text": text})
    for name, spec in STREAMS.items():
        with write_features(setup.scratch / name, spec) as store:
            for row in rows:
                features = random_rows(random, int(spec.rows_before(row["end"])) + 1, spec.width)
                if name == "audio":
                    features[:, -1] = len(row["text"].split())
                store.add(row["media_id"], features)
    return Events(rows, {name: FeatureStore(setup.scratch / name) for name in STREAMS})
