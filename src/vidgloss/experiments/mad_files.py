"""The files of MAD that a user supplies, and what to tell one who lacks them."""

from collections.abc import Mapping
from pathlib import Path

from vidgloss.experiments.sources import MAD_ANNOTATIONS, locate
from vidgloss.settings.corpora import MAD_FEATURES
from vidgloss.settings.study import Study

HOW_TO_GET_MAD = (
    "MAD cannot be downloaded. Its authors give it to those who sign their non-disclosure agreement: "
    "ask through the form at https://github.com/Soldelli/MAD. "
    "To build everything that does not need MAD, add: --config mad='{enabled: false}'"
)


def mad_files(study: Study) -> dict[str, Path]:
    """Where each file should be, by the setting under `mad` that can name another place."""
    folder, mad = Path(study.inputs, "mad"), study.mad
    return {
        "annotations": mad.annotations
        or locate(_unpacked(folder, "annotations/MAD-v1", MAD_ANNOTATIONS), MAD_ANNOTATIONS),
        "features": mad.features or _unpacked(folder, "features", MAD_FEATURES.get(mad.encoder, "features.h5")),
        **({"translation.file": mad.translation.file} if mad.translation.file else {}),
    }


def _unpacked(folder: Path, subfolder: str, name: str) -> Path:
    """A file in `folder` itself or else where MAD's archive puts it, with or without a top folder of its own."""
    unpacked = [archive / name for archive in (folder / subfolder, *sorted(folder.glob(f"*/{subfolder}")))]
    # A file that was deleted to save space keeps its place, or what was made from it would count as stale.
    deleted = (path for path in unpacked if path.parent.is_dir())
    return next(filter(Path.exists, [folder / name, *unpacked]), None) or next(deleted, folder / name)


def missing_mad_message(missing: Mapping[str, Path]) -> str:
    files = "".join(f"  {path}  (or set mad.{setting} to where it is)\n" for setting, path in missing.items())
    return f"This run needs the MAD data set, and these files are missing:\n{files}{HOW_TO_GET_MAD}"
