"""Download one published file, or continue its download, and verify it.

VIDGLOSS_MIRROR, if set, is the address of a copy of resources/ that replaces the publishers' hosts.

python pipeline/fetch.py --source msrvtt/msrvtt_data.zip --file resources/msrvtt/msrvtt_data.zip
"""

import os
from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.download import download
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.sources import SOURCES


def main(source: str, file: Path) -> None:
    mirror = os.environ.get("VIDGLOSS_MIRROR", "").rstrip("/")
    download(replace(SOURCES[source], url=f"{mirror}/{source}") if mirror else SOURCES[source], file)


if __name__ == "__main__":
    run_stage(main)
