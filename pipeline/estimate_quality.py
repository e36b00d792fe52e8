"""Score each English-Chinese pair of a corpus with a COMET model that needs no references.

python pipeline/estimate_quality.py --corpus corpora/translated/mad --model Unbabel/wmt20-comet-qe-da \\
    --batch-size 32 --cache results/cache --scores comet/mad.json
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError
from vidgloss.evaluation.comet import open_comet


def main(corpus: Path, model: str, batch_size: int, cache: Path, scores: Path, python: Path | None = None) -> None:
    ids, sources, translations = Corpus(corpus).read("train", ["id", "en", "zh"]).to_pydict().values()
    samples = [{"src": source, "mt": text} for source, text in zip(sources, translations, strict=True)]
    with open_comet(model, python, cache, batch_size) as comet:
        if comet.needs_references:
            raise UserError(f"{model} needs references. Set comet.filter_model to a quality estimation model.")
        comet.score(ids, samples).write(scores)


if __name__ == "__main__":
    run_stage(main)
