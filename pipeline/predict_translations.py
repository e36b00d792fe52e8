"""Translate a corpus's test split with the right clips (test), other clips (test-other-clip) or none (test-no-clip).

    python pipeline/predict_translations.py --model model --corpus corpora/vatex --features features/vatex \
        --source tokens/pieces/vatex/en-none --condition test --seed 1 --predictions predictions/test.jsonl
"""

import math
import time
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.tokens import read_details, read_split
from vidgloss.cli.stage import run_stage
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import search_tokens, were_cut
from vidgloss.inference.translator import Translator
from vidgloss.nn.devices import describe_device


def main(
    model: Path,
    corpus: Path,
    source: Path,
    condition: str,
    seed: int,
    predictions: Path,
    features: Path | None = None,
) -> None:
    translator, data, text = Translator(model), Corpus(corpus), read_split(source, "test")
    clips = Clips.of_corpus(data, "test", FeatureStore(features)) if features and condition != "test-no-clip" else None
    rows: list[dict[str, Any]] = data.read("test", ["id"]).to_pylist()
    if clips and condition == "test-other-clip":
        places = dict(zip(clips.of_sentence, data.read("test", ["media_id", "start", "end"]).to_pylist(), strict=True))
        clips = clips.swapped(seed)
        for row, place in zip(rows, map(places.__getitem__, clips.of_sentence), strict=True):
            row["clip"] = place | {"end": None if place["end"] == math.inf else place["end"]}

    started = time.perf_counter()
    outputs = search_tokens(translator.decoder, translator.recipe, Sources(text, clips))
    cut = were_cut(outputs, translator.recipe, text.lengths)
    details = {
        "run": translator.card.name,
        "condition": condition,
        "seconds": time.perf_counter() - started,
        "tokens": sum(map(len, outputs)),
        "cut": sum(cut),
        "device": describe_device(translator.device),
        "precision": translator.decoder.precision,
        "mask_rate": read_details(source)["mask_rates"]["test"],
    }
    decode = translator.tokenizer.decode
    for number, (row, tokens) in enumerate(zip(rows, outputs, strict=True)):
        row |= {"source": decode(text[number]), "text": decode(tokens)}
        if cut[number]:
            row["cut"] = True
    write_predictions(predictions, rows, details)


if __name__ == "__main__":
    run_stage(main)
