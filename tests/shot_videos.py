"""Small videos with cuts at known times."""

import numpy as np
from sample_videos import run_ffmpeg

RATE, HEIGHT, WIDTH = 25, 32, 48


def shot_frames(seconds, seed=0):
    """A shot of each length. Each is a pattern of its own, which fades slowly into another."""
    shots = []
    for number, length in enumerate(seconds):
        first, last = np.random.default_rng([seed, number]).uniform(0, 255, (2, HEIGHT // 8, WIDTH // 8, 3))
        shares = np.minimum(np.arange(round(length * RATE)) / (8 * RATE), 1)[:, None, None, None]
        shots.append(first + shares * (last - first))
    return np.concatenate(shots).astype(np.uint8).repeat(8, axis=1).repeat(8, axis=2)


def write_video(path, frames):
    """Without loss, so that no frame depends on a later one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    raw = "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", RATE, "-i", "-"
    run_ffmpeg(*raw, "-c:v", "ffv1", path, stdin=frames.tobytes())
    return path


def shots_video(path, seconds, seed=0):
    return write_video(path, shot_frames(seconds, seed))
