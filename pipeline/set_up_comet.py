"""Install COMET, download a model and check that it loads, so that scoring needs no network.

python pipeline/set_up_comet.py --model Unbabel/wmt22-comet-da --cache results/cache --ready ready.json
"""

import logging
from pathlib import Path

from vidgloss.artifacts.files import write_metadata
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.comet import open_comet


def main(model: str, cache: Path, ready: Path, python: Path | None = None) -> None:
    logging.getLogger("vidgloss").info("Loading %s. A first download takes minutes.", model)
    with open_comet(model, python, cache, download=True) as comet:
        write_metadata(ready, "COMET set-up", 1, {"signature": comet.signature})


if __name__ == "__main__":
    run_stage(main)
