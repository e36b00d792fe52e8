"""`vidgloss features`: the rows of each video or image, as a NumPy file."""

import argparse
import logging
import tempfile
from pathlib import Path
from typing import get_args

from vidgloss.catalog.encoders import AUTO, DEFAULT_ENCODER, TOWER, FeaturePrecision
from vidgloss.errors import UserError
from vidgloss.experiments.folders import SUFFIXES, list_files

logger = logging.getLogger(__name__)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "features",
        help="extract features from videos and images",
        description="Write DIR/<stem>.npy for each video or image: float32, one row for each step in time.",
    )
    parser.add_argument(
        "videos", nargs="+", type=Path, metavar="VIDEO", help="a video, a still image or a folder of them"
    )
    parser.add_argument(
        "--encoder",
        default=DEFAULT_ENCODER,
        metavar="NAME",
        help=f"one that `vidgloss list` shows, or {TOWER}MODEL/TAG (default: %(default)s)",
    )
    parser.add_argument(
        "--precision",
        choices=get_args(FeaturePrecision),
        default=AUTO,
        help="of the encoder's arithmetic. float32 is exact (default: that of the features in DIR, else the fastest)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.set_defaults(action=write_features)


def _files_of(path: Path) -> list[Path]:
    if not (files := list_files(path, SUFFIXES["videos"]) if path.is_dir() else [path]):
        raise UserError(f"{path} holds no videos or images.")
    return files


def write_features(arguments: argparse.Namespace) -> None:
    import numpy as np
    from tqdm import tqdm

    from vidgloss.artifacts.files import atomic_file
    from vidgloss.media.decoding import MediaError, Source
    from vidgloss.media.encoders import load_encoder
    from vidgloss.media.extraction import extract
    from vidgloss.media.feature_precision import follow_folder, require_speed

    by_stem: dict[str, Path] = {}
    for path in (file for given in arguments.videos for file in _files_of(given)):
        if (other := by_stem.setdefault(path.stem, path)).resolve() != path.resolve():
            raise UserError(f"{other} and {path} would both be written to {path.stem}.npy. Rename one of them.")
    encoder = load_encoder(arguments.encoder)
    arguments.out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=arguments.out).close()  # an unwritable folder fails before the work, not after
    if (first := follow_folder(encoder, arguments.out, "*.npy", arguments.precision)) != encoder.precision:
        raise UserError(f"{arguments.out} is for features in {first}. Give those in {encoder.precision} another --out.")
    if arguments.precision == AUTO:
        require_speed(encoder, arguments.out, "extract them all again into another --out")
    sources = [Source(stem, path) for stem, path in by_stem.items()]
    failures = 0
    for source, rows in tqdm(extract(sources, encoder), total=len(sources), unit="video", disable=None):
        if isinstance(rows, MediaError):
            logger.error("%s: %s", source.path, rows)
            failures += 1
            continue
        with atomic_file(target := arguments.out / f"{source.id}.npy") as temporary:
            np.save(temporary, rows)
        tqdm.write(str(target))
    if failures:
        raise UserError(f"{failures} of {len(sources)} videos gave no features. Repair or replace those named above.")
