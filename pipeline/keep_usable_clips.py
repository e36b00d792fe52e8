"""Drop the rows of a corpus whose clips have no features, with the reasons. No split may be left empty.

python pipeline/keep_usable_clips.py --nominal results/paper/corpora/nominal/vatex \
    --features results/paper/features/vatex --corpus results/paper/corpora/vatex
"""

import logging
from collections import Counter
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError

logger = logging.getLogger("vidgloss")


def main(nominal: Path, corpus: Path, features: Path | None = None) -> None:
    source = Corpus(nominal)
    missing = FeatureStore(features).missing if features else {}
    with write_corpus(corpus, source.name, source.languages, list(source.splits)) as writer:
        writer.inherit(source)
        for split, counts in source.splits.items():
            if not counts["clips"]:
                dropped = "".join(f" {count} texts were dropped: {why}." for why, count in source.dropped.items())
                raise UserError(
                    f"The {split} split of {source.name} is empty: its annotations hold too few different videos to "
                    f"fill {len(source.splits)} splits. Use the complete files.{dropped}"
                )
            rows = source.read(split).to_pylist()
            kept = [row for row in rows if row["media_id"] not in missing]
            for row in rows:
                if row["media_id"] in missing:
                    writer.drop([row["id"]], missing[row["media_id"]], split)
            if not kept:
                reasons = Counter(missing[media_id] for media_id in {row["media_id"] for row in rows})
                raise UserError(
                    f"None of the {counts['clips']} clips in the {split} split of {source.name} has features "
                    f"({'; '.join(f'{why}: {count}' for why, count in reasons.most_common())}). "
                    f"Check {source.name}.video.source and {source.name}.video.path."
                )
            writer.add(split, kept)
            logger.info("%s %s: %d of %d clips", source.name, split, len(writer.clips[split]), counts["clips"])


if __name__ == "__main__":
    run_stage(main)
