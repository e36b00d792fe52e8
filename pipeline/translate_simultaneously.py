"""Translate a corpus's test split word by word, with the right clips (test) or others (test-other-clip).

    python pipeline/translate_simultaneously.py --model model --corpus corpora/vatex --features features/vatex \
        --condition test --timings '{"wait-k-3": ["wait-k", 3]}' --pace 1 --whole-clip false --seed 1 \
        --logs simultaneous/test/wait-k-3.jsonl
"""

import sys
import time
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.simultaneous import OTHER_CLIP
from vidgloss.inference.simultaneous import Strategy, Utterance
from vidgloss.inference.sources import Clips
from vidgloss.inference.translator import Translator
from vidgloss.nn.devices import describe_device
from vidgloss.text.words import split_words


def main(
    model: Path,
    corpus: Path,
    condition: str,
    timings: dict[str, Any],
    pace: float,
    whole_clip: bool,
    seed: int,
    logs: list[Path],
    features: Path | None = None,
) -> None:
    translator, data = Translator(model), Corpus(corpus)
    (source, target), rows = translator.languages, data.read("test").to_pylist()
    clips = Clips.of_corpus(data, "test", FeatureStore(features)) if features else None
    if clips and condition == OTHER_CLIP:
        clips = clips.swapped(seed)
    for log in logs:
        policy, level = timings[log.stem]
        strategy = Strategy(policy, level, pace) if policy else Strategy(wait=sys.maxsize)
        utterances = [
            Utterance(strategy.new_rule(), row["id"], split_words(row[source], source), ended=True) for row in rows
        ]
        if clips:
            for utterance, clip in zip(utterances, clips.of_sentence, strict=True):
                utterance.show_clip(clips.first[clip], clips.lengths[clip], whole_clip)
        started = time.perf_counter()
        for _ in translator.interpreter.follow(utterances, clips.rows if clips else None):
            pass
        details = {
            "run": translator.card.name,
            "condition": condition,
            "policy": policy,
            "level": level,
            "seconds": time.perf_counter() - started,
            "tokens": sum(len(utterance.tokens) for utterance in utterances),
            "cut": sum(utterance.cut for utterance in utterances),
            "device": describe_device(translator.device),
            "precision": translator.decoder.precision,
        }
        logged = (
            {"id": row["id"], "text": each.text, **each.logged(), "reference": row[target], "cut": each.cut}
            for row, each in zip(rows, utterances, strict=True)
        )
        write_predictions(log, logged, details)


if __name__ == "__main__":
    run_stage(main)
