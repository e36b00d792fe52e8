"""The catalogue's entries, and an encoder as a user writes one."""

import logging
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sample_videos import numbered_video

from vidgloss.catalog.encoders import ENCODERS, EncoderEntry
from vidgloss.errors import UserError
from vidgloss.inference.videos import rows_of
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import Encoder, encoder_spec, load_encoder
from vidgloss.media.feature_cache import extract_to_cache


class Shape(Encoder):
    def encode(self, windows):
        return np.array([[len(window), window.ndim] for window in windows])


@pytest.fixture
def declare(monkeypatch):
    entry = EncoderEntry(name="shape", code="", width=2, seconds_per_row=0.5)

    def declare(**fields):
        monkeypatch.setitem(ENCODERS._entries, "shape", replace(entry, **fields))
        monkeypatch.setattr(EncoderEntry, "load", lambda _: Shape)
        return encoder_spec("shape")

    return declare


@pytest.fixture
def video(tmp_path):
    return numbered_video(tmp_path / "a.mp4", 1.2, tone=440)


def test_specs_are_those_that_caches_and_models_are_keyed_by():
    assert {tuple(encoder_spec(entry.name).identity.values()) for entry in ENCODERS.values()} >= {
        ("clip-l14", "ViT-L-14-quickgelu/openai", 768, 0.2, True),
        ("clip-b32", "ViT-B-32-quickgelu/openai", 512, 0.2, True),
        ("i3d", "Kinetics: RGB plus RAFT flow", 1024, 2.56, False),
        ("vggish", "torchvggish 0.1", 128, 0.96, False),
        ("logmel", "none", 128, 0.2, False),
    }


def test_a_tower_is_described_without_anything_heavy():
    program = (
        "import sys; from vidgloss.catalog.encoders import ENCODERS;"
        "print(ENCODERS['open_clip:ViT-B-16-SigLIP/webli'].width, {'torch', 'numpy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "768 set()\n"


def test_an_encoder_gets_a_frame_or_a_whole_stretch_of_sound_for_each_row(declare, video):
    assert rows_of(video, declare())[:, 1].tolist() == [3, 3, 3]
    assert rows_of(video, declare(reads="sound", rate=8000)).tolist() == [[4000, 1]] * 2


def test_rows_of_another_width_than_declared_are_refused(declare, video):
    with pytest.raises(UserError, match=r"shape \(1, 2\), not \(1, 1\)"):
        rows_of(video, declare(width=1))


def test_a_raised_revision_gets_new_rows_and_an_older_model_is_told(declare, video, tmp_path, caplog):
    specs, places = [], []
    for revision in (1, 1, 2):
        specs.append(declare(revision=revision))
        places.append(extract_to_cache([Source("a", video)], load_encoder("shape"), tmp_path / "cache", 30)["a"].path)
    assert places[0] == places[1] != places[2]
    with caplog.at_level(logging.INFO, "vidgloss"):
        rows_of(video, specs[0])
    assert "(none, revision 2), but not equal" in caplog.text
