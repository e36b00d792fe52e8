"""Published translators, on tiny random checkpoints, against transformers' own."""

import json
import shutil
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from tiny_translators import FAMILIES, SENTENCES, save_translator

from vidgloss import load_model
from vidgloss.artifacts.published import published_model
from vidgloss.artifacts.tokens import END, START, Sentences
from vidgloss.errors import UserError
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import score_tokens, search_tokens
from vidgloss.nn.network import build_network, inherit_weights
from vidgloss.settings.base import merged
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.prompts import nearest
from vidgloss.training.lora import adapted

pytestmark = pytest.mark.filterwarnings("ignore:.*sacremoses")
SOURCES, LIMIT = SENTENCES[:4], 14
CODES = {"m2m100": ("en", "de"), "nllb": ("eng_Latn", "deu_Latn"), "mbart": ("en_XX", "de_DE")}
CODES["mbart50"] = CODES["mbart"]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return cache(lambda family: save_translator(family, tmp_path_factory.mktemp(family)))


def as_documented(family, folder):
    """The model, its tokenizer, its inputs and generate's options, as each family's model card has them."""
    codes = dict(zip(("src_lang", "tgt_lang"), CODES.get(family, ()), strict=False))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **codes)
    prefix = "Children sit in a river " if family.startswith("t5") else ">>deu<< " * (family == "marian-many")
    options = {}
    if codes:
        token = tokenizer.convert_tokens_to_ids("__de__" if family == "m2m100" else codes["tgt_lang"])
        options = {"decoder_start_token_id" if family == "mbart" else "forced_bos_token_id": token}
    inputs = tokenizer([prefix + source for source in SOURCES], padding=True, return_tensors="pt")
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(folder), tokenizer, inputs, options


def changed(recipe, **sections):
    return TranslationRecipe.model_validate(merged(recipe.model_dump(), sections))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_the_tokens_and_probabilities_of_transformers(family, checkpoint):
    ours = load_model(checkpoint(family), pair="en-de")
    model, tokenizer, inputs, options = as_documented(family, checkpoint(family))
    sources, forced = Sources(Sentences.of(ours.tokenizer.encode(SOURCES))), int("forced_bos_token_id" in options)
    for beam in (1, 4):
        rows = model.generate(**inputs, **options, num_beams=beam, max_new_tokens=LIMIT + forced).tolist()
        rows = [[*row[1 + forced :], tokenizer.eos_token_id] for row in rows]
        expected = [row[: row.index(tokenizer.eos_token_id)] for row in rows]
        found = search_tokens(ours.network, changed(ours.recipe, search={"beam": beam, "max_tokens": LIMIT}), sources)
        assert [ours.tokenizer.traded(tokens) for tokens in found] == expected
        assert len({*map(tuple, expected)}) > 1

    labels = tokenizer(text_target=SENTENCES[4], return_tensors="pt").input_ids
    logits = model(**{key: rows[:1] for key, rows in inputs.items()}, labels=labels).logits
    each = logits.log_softmax(-1).gather(2, labels[:, :, None])[0, forced : -1 if family == "mbart" else None]
    assert ours.log_probabilities(SOURCES[:1], SENTENCES[4:5]) == pytest.approx([each.mean().item()], rel=1e-4)


def test_an_n_best_list_has_generates_translations_and_scores(checkpoint):
    ours = load_model(checkpoint("marian"), pair="en-de")
    ours.recipe = changed(ours.recipe, search={"max_tokens": LIMIT})
    model, tokenizer, inputs, _ = as_documented("marian", checkpoint("marian"))
    options = {"num_return_sequences": 3, "return_dict_in_generate": True, "output_scores": True}
    theirs = model.generate(**inputs, num_beams=5, max_new_tokens=LIMIT, **options)
    *lists, blank = ours.alternatives([*SOURCES, " "], 3)
    texts = [" ".join(text.split()) for text in tokenizer.batch_decode(theirs.sequences, skip_special_tokens=True)]
    assert [each.text for best in lists for each in best] == texts
    assert [each.score for best in lists for each in best] == pytest.approx(theirs.sequences_scores.tolist(), rel=1e-4)
    assert blank == [("", 0)]


@pytest.mark.parametrize(
    ("family", "pair", "reason"),
    [
        ("t5", "en-zh", "trained for en-de"),
        ("t5", "de-en", "trained for en-de"),
        ("marian", "en-fr", "trained for en-de"),
        ("marian-many", "fr-de", "trained for en-mul"),
        ("marian-many", "en-fr", "no code for fr"),
        ("nllb", "en-xx", "no code for xx"),
        ("m2m100", "en-zh_Hant", "no code for zh_Hant"),
        ("t5", None, "--pair"),
        ("t5", "german", "not a language pair"),
    ],
)
def test_a_pair_that_a_model_cannot_write_is_refused(family, pair, reason, checkpoint):
    with pytest.raises(UserError, match=reason):
        load_model(checkpoint(family), pair=pair)


@pytest.mark.parametrize(
    ("language", "codes", "expected"),
    [
        ("zh", "zho_Hant zho_Hans yue_Hant", "zho_Hans"),
        ("zh_TW", "zho_Hans zho_Hant", "zho_Hant"),
        ("zh", "yue cmn_Hant cmn_Hans", "cmn_Hans"),
        ("ar", "ary_Arab arb_Latn arb_Arab", "arb_Arab"),
        ("en", "de_DE en_XX", "en_XX"),
        ("pt_BR", "es pt", "pt"),
        ("DE", "deu nld", "deu"),
        ("ary_Arab", "arb_Arab ary_Arab", "ary_Arab"),
        ("af", "nld deu", None),
        ("gsw", "de", None),
    ],
)
def test_a_users_code_finds_the_models_and_never_a_neighbouring_language(language, codes, expected):
    assert nearest(language, codes.split()) == expected


@pytest.mark.parametrize("family", ["t5", "marian", "mbart50"])
def test_masks_survive_and_special_tokens_in_text_end_nothing(family, checkpoint, tmp_path):
    tokenizer = load_model(checkpoint(family), pair="en-de").tokenizer
    tokenizer.save(tmp_path)
    masked, spelt = type(tokenizer).load(tmp_path).encode(["A man <mask> <mask> a dog.", "A </s> dog"])
    assert masked.count(len(tokenizer) - 1) == 2 and 2 not in spelt
    assert len(tokenizer) - 1 not in tokenizer.encode(["Ein <mask>"], "de")[0]  # the model cannot write it
    assert tokenizer.decode(masked) == "A man <mask> <mask> a dog."


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
            "no weights in safetensors",
        ),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"12345678"), "cannot be loaded"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: _edit(folder, auto_map={"AutoConfig": "mine.Config"}), "code of its own"),
        (lambda folder: _edit(folder, num_layers=3), "lacks the weight"),
        (lambda folder: _edit(folder, model_type="bert"), "must be a T5"),
    ],
)
def test_unsafe_or_broken_files_are_refused(damage, message, checkpoint, tmp_path):
    damage(folder := shutil.copytree(checkpoint("t5"), tmp_path / "model"))
    with pytest.raises(UserError, match=message):
        load_model(folder, pair="en-de")


def _edit(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def test_a_hubs_model_with_only_pickles_is_taken_from_the_hubs_conversion(checkpoint, tmp_path, monkeypatch):
    (tmp_path / "main").mkdir()
    folders = {None: tmp_path / "main", "refs/pr/4": shutil.copytree(checkpoint("t5"), tmp_path / "0a1b")}
    offers = {"SFconvertbot": [SimpleNamespace(git_reference="refs/pr/4")]}
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda _, revision, **patterns: folders[revision])
    monkeypatch.setattr(huggingface_hub, "get_repo_discussions", lambda _, author, **kind: offers[author])
    assert published_model("hf:owner/name").revision == "0a1b"


@pytest.mark.parametrize("family", ["t5", "m2m100"])
def test_a_video_model_starts_as_its_text_model_and_its_search_and_loss_agree_once_it_has_learnt(family, checkpoint):
    text = load_model(checkpoint(family), pair="en-de")
    recipe = changed(
        text.recipe, architecture={"video": True, "video_width": 8}, search={"guidance": 2, "beam": 2, "max_tokens": 12}
    )
    network = build_network(recipe.architecture, len(text.tokenizer), 6)
    inherit_weights(network, text.network.state_dict(), "it")
    rows = np.random.default_rng(0).normal(size=(9, 6)).astype(np.float32)
    clips = Clips.of_spans(rows, np.array([0, 3, 0, 4]), np.array([3, 1, 3, 5]), False)
    sources = Sources(Sentences.of(text.tokenizer.encode(SOURCES)), clips)
    network.video_projection(sources.batch(np.arange(4), torch.device("cpu"), 9).video)
    as_text = search_tokens(text.network, recipe, Sources(sources.text))
    assert search_tokens(network.eval(), recipe, sources) == as_text

    for glance in network.video_glances:
        torch.nn.init.normal_(glance.read.output.weight)
    assert search_tokens(network, recipe, sources) != as_text
    assert search_tokens(network, recipe, Sources(sources.text)) == as_text

    targets, decoder = Sentences.of([[5, 9, 7]] * 4), Decoder(network, recipe.search)
    with torch.no_grad():
        state, stepped = decoder.start(sources.batch(np.arange(4), torch.device("cpu"), 9)), 0
        for previous, token in pairwise([START, 5, 9, 7, END]):
            stepped += decoder.step(torch.full((4, 1), previous), state).whole().log_softmax(-1)[:, 0, token] / 4
    assert score_tokens(network, recipe, sources, targets) == pytest.approx(stepped.numpy(), rel=1e-3)


def test_lora_trains_only_its_adapters_and_leaves_a_plain_network_that_scores_the_same(checkpoint):
    model = load_model(checkpoint("t5"), pair="en-de")
    before = {name: weight.clone() for name, weight in model.network.state_dict().items()}
    with adapted(model.network, 2):
        learning = {name: weight for name, weight in model.network.named_parameters() if weight.requires_grad}
        assert learning and all("lora" in name for name in learning)
        for weight in learning.values():
            torch.nn.init.normal_(weight, std=0.05)
        scores = model.log_probabilities(SOURCES, SOURCES)
    after = model.network.state_dict()
    assert after.keys() == before.keys() and not torch.equal(
        *(each["decoder.layers.0.read.query.weight"] for each in (before, after))
    )
    assert model.log_probabilities(SOURCES, SOURCES) == pytest.approx(scores, rel=1e-4)
