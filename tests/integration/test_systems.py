"""Other people's systems, several references and subsets, through the real rules."""

import json
import random

import pytest
from sacrebleu import corpus_bleu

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
