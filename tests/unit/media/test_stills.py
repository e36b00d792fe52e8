import argparse

import numpy as np
import pytest
from PIL import ExifTags, Image
from sample_videos import numbered_video

from vidgloss import read_features
from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureSpec, FeatureStore
from vidgloss.catalog.encoders import EncoderEntry
from vidgloss.cli import features
from vidgloss.corpora.footage import write_marks
from vidgloss.corpora.own import write_given
from vidgloss.corpora.splits import write_splits
from vidgloss.corpora.usable import check_times, keep_usable
from vidgloss.errors import UserError
from vidgloss.experiments.folders import SUFFIXES, VIDEO_SUFFIXES, fingerprint
from vidgloss.inference.videos import clips_within, rows_of
from vidgloss.media import encoders, stills
from vidgloss.media.decoding import Source
from vidgloss.media.extraction import extract
from vidgloss.media.faults import DAMAGED, NO_SOUND, UNREADABLE
from vidgloss.media.imported_features import import_features
from vidgloss.media.listings import WantedClip
from vidgloss.media.stills import TOO_LARGE, read_still
from vidgloss.media.video_folder import NO_FILE, find_videos
from vidgloss.reporting.report import thumbnails
from vidgloss.settings.given_features import NAMINGS
from vidgloss.settings.own import OwnCorpus, Splitting

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)
SPEC = FeatureSpec("mine", "the user's", 3, 1)


class MeanColour(encoders.Encoder):
    batch_size = 4

    def __init__(self):
        super().__init__(EncoderEntry(name="colour", code="", width=3, seconds_per_row=0.2))
        self.batches = []

    def windows(self, frames):
        return (frame.mean(axis=(0, 1)) for frame in frames)

    def encode(self, windows):
        self.batches.append(len(windows))
        return windows


def saved(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def plain(path, colour=(200, 30, 90), size=(16, 8)):
    return saved(path, Image.new("RGB", size, colour))


def wanted(*names):
    return [WantedClip(name, name) for name in names]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_each_of_exifs_orientations_comes_out_upright(tmp_path, suffix):
    turned = PIXELS.transpose(1, 0, 2)
    stored = [PIXELS, PIXELS[:, ::-1], PIXELS[::-1, ::-1], PIXELS[::-1], turned, turned[::-1]]
    for orientation, pixels in enumerate([*stored, turned[::-1, ::-1], turned[:, ::-1]], 1):
        (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
        path = saved(tmp_path / f"a{suffix}", Image.fromarray(pixels), exif=exif, lossless=True)
        np.testing.assert_array_equal(read_still(path), PIXELS)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "options", "shown"),
    [
        ("a.jpg", "CMYK", (0, 255, 255, 0), {}, (255, 0, 0)),
        ("a.jpg", "L", 90, {}, (90, 90, 90)),
        ("a.avif", "RGB", (90, 90, 90), {}, (90, 90, 90)),
        ("a.bmp", "1", 1, {}, (255, 255, 255)),
        ("a.png", "I;16", 100 * 257, {}, (100, 100, 100)),
        ("a.tif", "I;16B", 100 * 257, {}, (100, 100, 100)),
        ("a.pgm", "I", 100 * 257, {}, (100, 100, 100)),
        ("a.png", "I;16", 900, {"transparency": 900}, (255, 255, 255)),
        ("a.png", "RGBA", (0, 0, 255, 102), {}, (153, 153, 255)),
        ("a.png", "LA", (0, 0), {}, (255, 255, 255)),
        ("a.png", "P", 0, {"transparency": 0}, (255, 255, 255)),
        ("misnamed.jpg", "RGB", (1, 2, 3), {"format": "PNG"}, (1, 2, 3)),
    ],
)
def test_every_kind_of_pixel_becomes_the_colour_that_a_viewer_shows(tmp_path, name, mode, stored, options, shown):
    frame = read_still(saved(tmp_path / name, Image.new(mode, (16, 8), stored), **options))
    assert (frame.shape, frame.dtype) == ((8, 16, 3), np.uint8)
    np.testing.assert_allclose(frame, np.broadcast_to(shown, frame.shape), atol=1)


def test_a_huge_image_is_reduced_and_a_strip_is_cut_to_its_middle(tmp_path, monkeypatch):
    strip = np.zeros((1, 3000, 3), np.uint8)
    strip[:, 1484:1516] = 255
    np.testing.assert_array_equal(read_still(saved(tmp_path / "a.png", Image.fromarray(strip))), strip[:, 1484:1516])
    monkeypatch.setattr(stills, "FULL_SIZE_PIXELS", 10_000)
    monkeypatch.setattr(stills, "REDUCED_SIDE", 64)
    assert read_still(plain(tmp_path / "b.png", size=(400, 200))).shape == (32, 64, 3)
    assert read_still(plain(tmp_path / "b.jpg", size=(400, 200))).shape == (32, 64, 3)


def test_images_share_batches_and_bad_ones_get_their_reasons(tmp_path):
    whole = saved(tmp_path / "whole.jpg", Image.fromarray(PIXELS).resize((300, 200))).read_bytes()
    bad = {
        "cut.jpg": whole[: len(whole) // 2],
        "empty.png": b"",
        "page.jpg": b"<html>",
        "bomb.ppm": b"P6 50000 50000 255 ",
    }
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    saved(tmp_path / "depth.tif", Image.new("F", (4, 4), 0.5))
    good = [plain(tmp_path / f"{number}.PNG", (number, 0, 9), (5 + number, 7)) for number in range(6)]
    paths = [*good[:3], *(tmp_path / name for name in [*bad, "depth.tif"]), *good[3:]]
    encoder = MeanColour()
    found = [rows for _, rows in extract([Source(path.name, path, 30, 40) for path in paths], encoder)]
    assert [error.reason for error in found[3:8]] == [DAMAGED, UNREADABLE, UNREADABLE, TOO_LARGE, UNREADABLE]
    assert [rows.tolist() for rows in found[:3] + found[8:]] == [[[number, 0, 9]] for number in range(6)]
    assert encoder.batches == [4, 2]
    assert next(extract([Source("a", good[0])], encoders.load_encoder("logmel")))[1].reason == NO_SOUND


def test_the_command_takes_a_folder_of_images_and_videos(tmp_path, monkeypatch):
    plain(tmp_path / "in/deep/photo.png", (1, 2, 3))
    numbered_video(tmp_path / "in/film.mp4", 1)
    monkeypatch.setattr(encoders, "load_encoder", lambda name: MeanColour())
    features.add_parser((parser := argparse.ArgumentParser()).add_subparsers())
    features.write_features(parser.parse_args(["features", str(tmp_path / "in"), "--out", str(tmp_path / "out")]))
    assert np.load(tmp_path / "out/photo.npy").tolist() == [[1, 2, 3]]
    assert np.load(tmp_path / "out/film.npy").shape == (5, 3)
    with pytest.raises(UserError, match="holds no videos or images"):
        features.write_features(parser.parse_args(["features", str(tmp_path / "out"), "--out", str(tmp_path / "out")]))


def test_an_image_is_a_clip_unless_it_is_a_videos_thumbnail(tmp_path):
    (video := tmp_path / "film.mp4").write_bytes(b"video")
    before = fingerprint(tmp_path, VIDEO_SUFFIXES)
    plain(tmp_path / "film.jpg")
    assert fingerprint(tmp_path, SUFFIXES["videos"]) == before
    photo = plain(tmp_path / "trip/IMG_1.JPG")
    assert fingerprint(tmp_path, SUFFIXES["videos"]) != before
    found = find_videos(wanted("film", "img_1"), tmp_path, stills=True)
    assert [source.path for source in found.values()] == [video, photo]
    assert find_videos(wanted("film", "img_1"), tmp_path)["img_1"].reason == NO_FILE


def test_a_corpus_of_one_vector_an_image_keeps_any_times_and_holds_out_whole_images(tmp_path):
    rows = [
        "a.jpg,train,0,1",
        "A2.PNG,train,,",
        "b,train,500,503",
        "c.JPEG,train,0,1",
        "c,test,9,12",
        "x/d.jpg,val,7,8",
    ]
    lines = (f"{row},text {number},Text {number}" for number, row in enumerate(rows))
    (table := tmp_path / "a.csv").write_text("\n".join(["video,split,start,end,en,de", *lines]))
    arrays = {"a.jpg": [1, 0, 2], "a2": [[2, 0, 3]], "B.JPG": [[[3, 0, 4]]], "c": [4, 0, 5], "x/d.jpg": [5, 0, 6]}
    (tmp_path / "f/x").mkdir(parents=True)
    for name, values in arrays.items():
        np.save(tmp_path / f"f/{name}.npy", np.float32(values))
    names = write_given(tmp_path / "given", OwnCorpus(file=table).layout("a", ["en", "de"]))
    import_features(wanted(*names), tmp_path / "f", NAMINGS["own"], SPEC, tmp_path / "store")
    write_marks(marks := tmp_path / "marks.json", store := FeatureStore(tmp_path / "store"), None, {}, tmp_path)
    write_splits(tmp_path / "nominal", Corpus(tmp_path / "given"), Splitting(), 1, marks=marks)
    check_times(Corpus(tmp_path / "nominal"), store, "video")
    keep_usable(tmp_path / "corpus", Corpus(tmp_path / "nominal"), store, "video", timed=True)
    assert Corpus(tmp_path / "corpus").read("train")["media_id"].to_pylist() == ["a", "A2", "b"]
    assert [read_features(store.folder, name, 500, 503)[0, 0] for name in names] == [1, 2, 3, 4, 5]


def test_a_still_serves_subtitles_of_any_time():
    clips = clips_within(rows_of(np.float32([1, 2, 3]), SPEC), SPEC, [(0, 1), (3600, 3602), (5, np.inf)])
    assert (clips.first.tolist(), clips.lengths.tolist(), clips.of_sentence.tolist()) == ([0], [1], [0, 0, 0])
    with pytest.raises(UserError, match="the video lasts 2.0 s"):
        clips_within(np.ones((2, 3)), SPEC, [(3600, 3602)])


def test_a_stills_thumbnail_is_one_frame(tmp_path):
    (tmp_path / "strip").write_bytes(thumbnails._strip(Source("a", plain(tmp_path / "a.png", size=(300, 200)), 60, 69)))
    np.testing.assert_allclose(read_still(tmp_path / "strip"), np.broadcast_to((200, 30, 90), (96, 144, 3)), atol=10)
