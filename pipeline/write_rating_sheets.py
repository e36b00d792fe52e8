"""Write a blinded rating sheet for each rater, and apart from them the key that says which run wrote what.

python pipeline/write_rating_sheets.py --study results/paper --corpus results/paper/corpora/vatex \\
    --groups zh-en/text/none/vatex,zh-en/text/none/mad+vatex --settings '{"pair": "zh-en", ...}' --seed 1 \\
    --instructions results/paper/ranking/sheets/instructions.txt --key results/paper/ranking/key.json
"""

import logging
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.artifacts.ratings import write_key
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.plans import predictions_path, ratings_folder
from vidgloss.reporting.rating_sheets import draw_items, write_sheets
from vidgloss.runs import Run
from vidgloss.settings.tables import RankingSettings

logger = logging.getLogger("vidgloss")


def main(
    study: Path, corpus: Path, groups: list[str], settings: RankingSettings, seed: int, instructions: Path, key: Path
) -> None:
    segments = Corpus(corpus).read("test").to_pylist()
    ids = [segment["id"] for segment in segments]
    compared = [group.split(",") for group in groups]
    translations = {
        run: {row["id"]: row["text"] for row in read_predictions(study / predictions_path(Run.parse(run)), ids)}
        for runs in compared
        for run in runs
    }
    shown = draw_items(study.name, compared, segments, translations, settings, seed)
    write_sheets(instructions, shown)
    write_key(key, {code: item for code, (item, _) in shown.items()})
    logger.info(
        "Give each rater their own sheet from %s (%d rows), and put the filled-in sheets in %s.",
        *(instructions.parent, len(shown) // settings.raters, ratings_folder(study.name)),
    )


if __name__ == "__main__":
    run_stage(main)
