import argparse
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from sample_videos import FrameNumbers

from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import content_digest, digest
from vidgloss.cli import features
from vidgloss.errors import UserError
from vidgloss.inference.videos import encoder_of
from vidgloss.media import encoders
from vidgloss.media.decoding import Source
from vidgloss.media.feature_cache import extract_to_cache
from vidgloss.media.feature_precision import common_precision
from vidgloss.media.imported_features import import_features
from vidgloss.media.listings import WantedClip
from vidgloss.settings.given_features import NAMINGS

NEW, OLD = {"avx2": True, "avx512_bf16": True}, {"avx2": True}


class Bits(FrameNumbers):
    """Its rows say how many bits it computed with."""

    precisions = ("bfloat16", "float32")

    def __init__(self, has_bfloat16=True):
        super().__init__()
        self.has_bfloat16 = has_bfloat16

    def is_native(self, precision):
        return self.has_bfloat16 or precision == "float32"

    def windows(self, frames):
        return (np.array([int(self.precision[-2:])]) for _ in frames)


@pytest.fixture
def images(tmp_path):
    for number in range(3):
        Image.new("L", (8, 8), number).save(tmp_path / f"{number}.png")
    return [Source(str(number), tmp_path / f"{number}.png") for number in range(3)]


def bits(images, encoder, cache, precision="auto"):
    found = extract_to_cache(images, encoder, cache, 30, precision=precision)
    return [int(np.load(place.path)[0, 0]) for place in found.values()]


def test_a_cache_goes_on_in_the_precision_that_it_began_in(images, tmp_path):
    assert bits(images[:1], Bits(has_bfloat16=False), tmp_path) == [32]
    assert bits(images, Bits(), tmp_path) == [32, 32, 32]


def test_a_node_without_bfloat16_reads_such_rows_but_adds_none(images, tmp_path):
    assert bits(images[:2], Bits(), tmp_path) == bits(images[:2], old := Bits(has_bfloat16=False), tmp_path) == [16, 16]
    with pytest.raises(UserError, match="begun in bfloat16, which is slow on this machine.*set precision to float32"):
        bits(images, old, tmp_path)
    assert (old.precision, old.batches) == ("bfloat16", [])
    assert bits(images, old, tmp_path, "float32") == [32, 32, 32]
    assert bits(images, Bits(), tmp_path) == [16, 16, 16]


def test_a_cache_from_before_the_choice_is_kept_and_continued_in_float32(images, tmp_path):
    spec = {"encoder": "numbers", "weights": "none", "width": 2, "seconds_per_row": 0.2, "unit_length": False}
    key = digest(content_digest(images[0].path), [0.0, None], spec, 2)
    (tmp_path / "numbers" / key[:2]).mkdir(parents=True)
    np.save(tmp_path / "numbers" / key[:2] / f"{key}.npy", np.float16([[7, 7]]))
    assert bits(images, Bits(), tmp_path) == [7, 32, 32]


def test_the_commands_folders_keep_one_precision_up_to_the_store(images, tmp_path, monkeypatch):
    def run(image, folder, *options, has_bfloat16=True):
        monkeypatch.setattr(encoders, "load_encoder", lambda name: Bits(has_bfloat16))
        features.add_parser((parser := argparse.ArgumentParser()).add_subparsers())
        out = tmp_path / "out" / folder
        features.write_features(parser.parse_args(["features", str(image.path), "--out", str(out), *options]))
        return np.load(out / f"{image.id}.npy")[0, 0]

    def imported(folder):
        clips = [WantedClip(image.id, image.id) for image in images]
        import_features(clips, tmp_path / "out" / folder, NAMINGS["own"], Bits().spec, tmp_path / "store")
        return FeatureStore(tmp_path / "store").spec.precision

    assert [run(images[0], "a"), run(images[1], "b", "--precision", "float32"), run(images[2], "b")] == [16, 32, 32]
    with pytest.raises(UserError, match="is for features in bfloat16"):
        run(images[1], "a", "--precision", "float32")
    with pytest.raises(UserError, match="slow on this machine"):
        run(images[1], "a", has_bfloat16=False)
    assert [imported("a"), imported("b")] == ["bfloat16", "float32"]
    with pytest.raises(UserError, match="different precisions: .*a in bfloat16 and .*b in float32"):
        imported("")


def test_shards_without_a_record_are_float32():
    assert common_precision([("0", None), ("1", "float32")], "") == "float32"
    assert common_precision([("0", None)], "") is None
    with pytest.raises(UserError, match="0 in float32 and 1 in bfloat16"):
        common_precision([("0", None), ("1", "bfloat16")], "")


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU would be chosen")
@pytest.mark.parametrize(
    ("processor", "default", "for_models"),
    [(NEW, "bfloat16", ["float32", "bfloat16", "float32"]), (OLD, "float32", ["float32"] * 3)],
)
def test_clip_takes_what_the_processor_has_or_what_a_model_saw(monkeypatch, caplog, processor, default, for_models):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: processor)
    assert (spec := encoders.load_encoder("clip-b32").spec).precision == default
    assert [encoder_of(replace(spec, precision=seen)).precision for seen in (None, "bfloat16", "float16")] == for_models
    assert "computed in float16" in caplog.text and ("computed in bfloat16" in caplog.text) == (processor is OLD)
