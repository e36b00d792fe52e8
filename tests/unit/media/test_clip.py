import h5py
import numpy as np
import open_clip
import pytest
from PIL import Image

from vidgloss.media.decoding import Source
from vidgloss.media.encoders import load_encoder
from vidgloss.media.extraction import extract


def test_rows_match_the_published_features_of_the_same_frames(real_data):
    video = Source("a", real_data / "activitynet/clips/v_GGSY1Qvo990.mp4")
    ((_, rows),) = extract([video], load_encoder("clip-b32"))
    every_frame = np.load(real_data / "reference_features/v_GGSY1Qvo990_clip_b32_every_frame.npy")
    published = every_frame[np.arange(91) * 1962 // 500]  # 19.62 frames a second
    assert rows.shape == (91, 512)
    lengths, published_lengths = np.linalg.norm(rows, axis=1), np.linalg.norm(published, axis=1)
    assert ((rows * published).sum(axis=1) / lengths / published_lengths).min() >= 0.999
    np.testing.assert_allclose(lengths, published_lengths, rtol=0.01)


def test_images_match_the_features_of_the_multi30k_sample(real_data):
    images = [Source(path.stem, path) for path in sorted(real_data.glob("multi30k/images/*.jpg"))]
    rows = np.stack([rows for _, rows in extract(images, load_encoder("clip-b32"))])
    with h5py.File(real_data / "multi30k/clip-b32.h5", locking=False) as file:
        given = np.stack([file[image.id] for image in images], dtype=np.float32)
    assert rows.shape == (30, 1, 512)
    assert ((rows * given).sum(-1) / np.linalg.norm(rows, axis=-1) / np.linalg.norm(given, axis=-1)).min() >= 0.998


@pytest.mark.parametrize("shape", [(360, 640), (641, 359), (100, 37), (224, 224)])
def test_windows_equal_open_clips_own_preprocessing(shape):
    frame = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    (window,) = load_encoder("clip-b32").windows(iter([frame]))
    reference = open_clip.image_transform(224, is_train=False, mean=(0, 0, 0), std=(1, 1, 1))(Image.fromarray(frame))
    np.testing.assert_allclose(window, 255 * reference.numpy(), atol=2.01)
