"""Lay out a small visual-only captioning study of MSR-VTT, in ActivityNet's format.

    python benchmarks/msrvtt_captioning.py --annotations train_val_videodatainfo.json --features my/features --out study
    cd study && vidgloss run --configfile msrvtt.yaml

`--features` holds video<N>.npy, each with evenly spaced rows of a whole clip. They are resampled to a row a second,
which is the latest row that had come by the end of that second. A clip is one event for each of its captions. The
videos are divided 70/10/20 into train, val_2 and val_1, so unlike ActivityNet's, no two splits share a video.

`--lead-ins 20` joins clips, so that what a caption tells of comes at a varying time. So many of the training clips
lose their captions, and every event of every split opens with a random beginning of one of them, from none to all.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from vidgloss.artifacts.files import read_json, write_json, write_text
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.sources import MSRVTT_NAMES

SHARES = {"train": 0.7, "val_2": 0.1, "val_1": 0.2}
HELD_OUT_CAPTIONS = 5  # of a clip's 20. Each is paired with all the others, so scoring costs their square
LEAST_USES = 5  # training captions with a rarer word are left out, so that the output layer is small
JOININGS = 10  # of a training clip, which share its captions. With one, its lead-in would give the caption away
SETTINGS = """\
study: msrvtt
recipe: fast
threads: 1
tables: [caption-latency, caption-training, latency-quality]
captioning:
  video: {source: features, path: features, encoder: msrvtt, seconds_per_row: 1}
  audio: {source: none}
  embeddings: learned
  sweep: []
  ablation: false
  recipe:
    architecture:
      video_width: 64
      caption_width: 64
      attention_width: 64
      expansion: 2
      encoder_blocks: 1
      decoder_blocks: 1
      embedding_std: null
    detector: {width: 32}
fast:
  captioner:
    training:
      learning_rate: 0.005
      finetuning_learning_rate: 0.004
      warmup_steps: 50
      batch_size: 64
      label_smoothing: 0.1
      max_epochs: 4
"""


def main(annotations: Path, features: Path, out: Path, lead_ins: int = 0) -> None:
    data, captions = read_json(annotations, *MSRVTT_NAMES), defaultdict(list)
    for sentence in data["sentences"]:
        captions[sentence["video_id"]].append(sentence["caption"])
    durations = {video["video_id"]: round(video["end time"] - video["start time"], 2) for video in data["videos"]}

    def rows_of(file: Path) -> np.ndarray:
        rows, seconds = np.load(file), durations[file.stem]
        return rows[np.searchsorted(np.linspace(0, seconds, len(rows)), np.arange(1, int(seconds) + 1)) - 1]

    random = np.random.default_rng(1)
    files = random.permutation(np.array(sorted(features.glob("*.npy"))))
    cuts = (np.cumsum(list(SHARES.values()))[:-1] * len(files)).round().astype(int)
    train, *held_out = np.split(files, cuts)
    uses = Counter(word for file in train for text in captions[file.stem] for word in text.split())
    for file in train:
        captions[file.stem] = [
            text for text in captions[file.stem] if all(uses[word] >= LEAST_USES for word in text.split())
        ]
    openings = [rows_of(file) for file in train[:lead_ins]]
    (out / "features").mkdir(parents=True, exist_ok=True)
    for split, part in zip(SHARES, [train[lead_ins:], *held_out], strict=True):
        videos, copies = {}, JOININGS if openings and split == "train" else 1
        for file in part:
            rows = rows_of(file)
            for copy in range(copies):
                name, lead_in = f"{file.stem}-{copy}" if openings else file.stem, rows[:0]
                if openings:
                    opening = openings[random.integers(lead_ins)]
                    lead_in = opening[: random.integers(len(opening) + 1)]
                np.save(out / "features" / f"{name}.npy", np.concatenate([lead_in, rows]))
                texts = captions[file.stem][copy : None if split == "train" else HELD_OUT_CAPTIONS : copies]
                seconds = round(len(lead_in) + durations[file.stem], 2)
                if texts:
                    videos[name] = {"duration": seconds, "timestamps": [[0, seconds]] * len(texts), "sentences": texts}
        write_json(out / "resources" / "activitynet" / f"{split}.json", videos)
    write_text(out / "msrvtt.yaml", SETTINGS)


if __name__ == "__main__":
    run_stage(main)
