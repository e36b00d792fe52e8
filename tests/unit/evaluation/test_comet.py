"""Caching and guards, with a stand-in for the worker. tests/integration runs the real library."""

import sys
from pathlib import Path

import pytest

from vidgloss.errors import UserError
from vidgloss.evaluation import comet
from vidgloss.evaluation.comet import open_comet

WORKER = """
import json, sys
print(json.dumps({"signature": "stand-in", "needs_references": False}), flush=True)
for number, line in enumerate(sys.stdin):
    print(json.dumps({"scores": [eval(sys.argv[1]) for sample in json.loads(line)]}), flush=True)
"""
SAMPLES = [{"src": "a", "mt": "b" * n} for n in [*range(150, 0, -1), 7]]


@pytest.fixture
def score(tmp_path, monkeypatch):
    """Scores SAMPLES in chunks of 64, by an expression of the `sample` and the chunk's `number`."""
    (tmp_path / "worker.py").write_text(WORKER)
    monkeypatch.setattr(comet, "WORKER", tmp_path / "worker.py")

    def score(expression):
        with open_comet(expression, Path(sys.executable), tmp_path, batch_size=1) as model:
            return model.score([str(n) for n in range(len(SAMPLES))], SAMPLES).segments

    return score


def test_a_worker_that_dies_loses_only_its_last_chunk(score):
    with pytest.raises(UserError, match="ended with status 1. out of memory"):
        score("len(sample['mt']) if number < 2 else sys.exit('out of memory')")
    assert score("-len(sample['mt'])") == [*range(-150, -128), *range(128, 0, -1), 7]


@pytest.mark.parametrize(
    ("expression", "message"), [("0.0", "constant"), ("0.5", "constant"), ("float('nan')", "non-finite")]
)
def test_useless_scores_are_refused_and_not_cached(score, expression, message):
    with pytest.raises(UserError, match=message):
        score(expression)
    assert score("len(sample['mt'])") == [len(sample["mt"]) for sample in SAMPLES]


def test_an_interpreter_without_comet_is_named_as_the_cause(tmp_path):
    with pytest.raises(UserError, match="comet.python is .*, which is not a program"):
        open_comet("./model", tmp_path / "python", tmp_path).__enter__()
    with pytest.raises(UserError, match="(?s)unbabel-comet.*comet.python"):
        open_comet("./model", Path(sys.executable), tmp_path).__enter__()
