"""`vidgloss features`: the rows of each video, as a NumPy file."""

import argparse
import logging
import tempfile
from pathlib import Path

from vidgloss.catalog.encoders import DEFAULT_ENCODER, TOWER
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "features",
        help="extract features from videos",
        description="Write DIR/<stem>.npy for each video: float32, one row for each step in time.",
    )
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument(
        "--encoder",
        default=DEFAULT_ENCODER,
        metavar="NAME",
        help=f"one that `vidgloss list` shows, or {TOWER}MODEL/TAG (default: %(default)s)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.set_defaults(action=write_features)


def write_features(arguments: argparse.Namespace) -> None:
    import numpy as np
    from tqdm import tqdm

    from vidgloss.artifacts.files import atomic_file
    from vidgloss.media.decoding import MediaError, Source
    from vidgloss.media.encoders import load_encoder
    from vidgloss.media.extraction import extract

    by_stem: dict[str, Path] = {}
    for path in arguments.videos:
        if (other := by_stem.setdefault(path.stem, path)).resolve() != path.resolve():
            raise UserError(f"{other} and {path} would both be written to {path.stem}.npy. Rename one of them.")
    encoder = load_encoder(arguments.encoder)
    arguments.out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=arguments.out).close()  # an unwritable folder fails before the work, not after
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
