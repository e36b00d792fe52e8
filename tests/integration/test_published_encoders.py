"""VGGish and I3D against Iashin's published features. Nothing is downloaded: without the weights, the tests skip."""

import numpy as np
import pytest

from vidgloss.media.checkpoints import find
from vidgloss.media.decoding import Frames, Source, decode
from vidgloss.media.encoders import load_encoder
from vidgloss.media.extraction import extract

VIDEO = "v_GGSY1Qvo990"


def with_weights(name):
    encoder = load_encoder(name)
    if absent := [checkpoint.name for checkpoint in encoder.entry.checkpoints if not find(checkpoint)]:
        pytest.skip(f"no weights: place {', '.join(absent)} in resources/weights/")
    return encoder


def assert_alike(rows, published, cosine):
    lengths, published_lengths = np.linalg.norm(rows, axis=-1), np.linalg.norm(published, axis=-1)
    assert ((rows * published).sum(axis=-1) / lengths / published_lengths).min() >= cosine
    np.testing.assert_allclose(lengths, published_lengths, rtol=0.1)


def test_vggish_matches_the_published_rows(real_data):
    source = Source(VIDEO, real_data / f"activitynet/clips/{VIDEO}.mp4")
    ((_, rows),) = extract([source], with_weights("vggish"))
    assert_alike(rows, np.load(real_data / f"reference_features/{VIDEO}_vggish.npy"), 0.99)


def test_both_streams_of_i3d_match_the_first_published_rows(real_data):
    """Those were made at the video's own frame rate, and with RAFT."""
    encoder, source = with_weights("i3d"), Source(VIDEO, real_data / f"activitynet/clips/{VIDEO}.mp4")
    rgb, flow = encoder.streams(next(encoder.windows(decode(source, Frames(19.62)))))
    assert_alike(rgb, np.load(real_data / f"reference_features/{VIDEO}_i3d_rgb.npy")[0], 0.995)
    assert_alike(flow, np.load(real_data / f"reference_features/{VIDEO}_i3d_flow.npy")[0], 0.98)
