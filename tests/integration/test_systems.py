"""Other people's systems, and the columns of a corpus that only scoring reads, through the real rules."""

import json
import random

import numpy as np
import pytest
from sacrebleu import corpus_bleu

import vidgloss
from vidgloss.artifacts.tables import load_table


def test_systems_are_scored_on_a_drawn_split_by_subset_and_refused_on_another(workflow, tmp_path):
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdeilmnorstu", k=5)) for _ in range(500)]
    rows = {f"one {n}": [" ".join(generator.sample(words, 8)) for _ in range(2)] + ["Ab"[n % 2]] for n in range(200)}
    lines = ["\t".join([source, *cells]) for source, cells in rows.items()]
    (tmp_path / "t.tsv").write_text("\n".join(["en\tde\tAlso\tkind", *lines]))
    settings = {
        "corpora": {"t": {"file": "t.tsv", "columns": {"de": ["de", "also"], "subset": "kind"}}},
        "translation": {"corpus": "t", "pair": "en-de", "models": [], "systems": {"theirs": "my {system}.de"}},
        "tables": ["comparison-by-subset"],
    }
    workflow(tmp_path, "test_sources", preset="own", settings=settings)
    sources = (tmp_path / "results/own/test-sources.txt").read_text().splitlines()
    exported = (tmp_path / "results/own/test-sources.jsonl").read_text().splitlines()
    assert len(sources) == 20 and [json.loads(line)["source"] for line in exported] == sources
    said = {
        source: f"{rows[source][0][:23]} {rows[source][1][: 6 * place % 40]}" for place, source in enumerate(sources)
    }
    (tmp_path / "my {system}.de").write_text("\n".join(said.values()))

    workflow(tmp_path, preset="own", settings=settings)
    table = load_table(tmp_path / "results/own/tables/comparison-by-subset.json")[0]
    for row, kind in zip(table.rows, "Ab", strict=True):
        own = [source for source in sources if rows[source][2] == kind]
        expected = corpus_bleu([said[source] for source in own], [[rows[source][n] for source in own] for n in (0, 1)])
        assert (row["subset"], row["sentences"], row["bleu"].value) == (kind, len(own), pytest.approx(expected.score))

    printed = workflow(tmp_path, preset="own", settings={**settings, "seed": 2}, fails=True)
    assert "translation.systems.theirs: my {system}.de does not line up" in printed


def test_a_column_of_wrong_translations_gives_the_accuracy_that_python_does(workflow, tmp_path):
    """The picture says which of two translations is right. Half of the rows have the wrong one too."""
    (tmp_path / "pictures").mkdir()
    meanings, rows = ["die Bank", "das Ufer"], []
    for number in range(240):
        np.save(
            tmp_path / f"pictures/{number}.npy", np.eye(4)[number % 2] + np.random.default_rng(number).random(4) / 9
        )
        split = "train" if number < 200 else "val" if number < 220 else "test"
        rows.append([split, str(number), "the bank", meanings[number % 2], meanings[1 - number % 2] * (number % 4 < 2)])
    (tmp_path / "t.csv").write_text("\n".join(["split,video,en,de,wrong", *map(",".join, rows)]))
    video = {"source": "features", "path": "pictures", "encoder": "mine", "seconds_per_row": 1}
    settings = {
        "corpora": {"t": {"file": "t.csv", "columns": {"contrastive": "wrong"}, "video": video, "overlap": "keep"}},
        "translation": {"corpus": "t", "pair": "en-de"},
        "fast": {"transformers": {"training": {"max_epochs": 6, "validate_every": 6, "warmup_steps": 3}}},
        "tables": ["contrastive"],
    }
    workflow(tmp_path, preset="own", settings=settings)
    blind, seeing = load_table(tmp_path / "results/own/tables/contrastive.json")[0].rows
    assert (blind["contrastive"].value, seeing["contrastive"].value, seeing["vs_text_contrastive"].value) == (
        50,
        100,
        50,
    )

    tested = [",".join(row[1:]) for row in rows[220:] if row[-1]]
    (tmp_path / "test.csv").write_text("\n".join(["video,source,correct,incorrect", *tested]))
    model = vidgloss.load_model(tmp_path / "results/own/translation/en-de/transformer/none/t/model")
    result = vidgloss.score_contrastive(model, tmp_path / "test.csv", tmp_path / "pictures")
    assert (result.accuracy, len(result.correct)) == (100, 10)
