import json
from argparse import Namespace

import pytest

from vidgloss.cli.score_captions import score_captions
from vidgloss.errors import UserError

ENGLISH, CHINESE, RUSSIAN = "A man plays a guitar in a café.", "一个男人在弹吉他。", "2 собаки бегут по пляжу"


@pytest.mark.parametrize(
    ("said", "truth", "span", "message"),
    [
        ([CHINESE], [CHINESE], [0, 10], "p.json: the captions are not in the Latin alphabet"),
        ([ENGLISH], [RUSSIAN], [0, 10], "r.json: the captions are not in the Latin alphabet"),
        ([ENGLISH] * 10, [ENGLISH] * 9 + [RUSSIAN], [0, 10], "r.json, at v9: the captions are not"),
        ([ENGLISH], [" "], [0, 10], "r.json has no words"),
        ([ENGLISH], [ENGLISH], [0, 10_000], "in seconds"),
    ],
)
def test_captions_whose_score_would_mean_nothing_are_refused(tmp_path, said, truth, span, message):
    results = {f"v{number}": [{"sentence": text, "timestamp": span}] for number, text in enumerate(said)}
    videos = {f"v{number}": {"timestamps": [[0, 10]], "sentences": [text]} for number, text in enumerate(truth)}
    (predictions := tmp_path / "p.json").write_text(json.dumps({"results": results}))
    (references := tmp_path / "r.json").write_text(json.dumps(videos))
    with pytest.raises(UserError, match=message):
        score_captions(
            Namespace(predictions=predictions, references=[references], protocol="given-events", metrics=None)
        )
