import json

import pytest

from vidgloss.artifacts.corpus import Corpus
from vidgloss.corpora.msrvtt import write_msrvtt
from vidgloss.errors import UserError


@pytest.fixture
def read(tmp_path):
    def run(split="train", caption="a dog"):
        videos = [{"video_id": "v0", "split": split, "end time": 2}, {"video_id": "v1", "split": "validate"}]
        sentences = [{"sen_id": number, "video_id": f"v{number}", "caption": caption} for number in range(3)]
        (tmp_path / "a.json").write_text(json.dumps({"videos": videos, "sentences": sentences}))
        write_msrvtt(tmp_path / "corpus", tmp_path / "a.json")
        return Corpus(tmp_path / "corpus")

    return run


def test_the_training_videos_captions_are_read_and_strays_are_counted(read):
    corpus = read(split="Train")
    assert corpus.read("train").to_pylist() == [{"id": "0", "media_id": "v0", "start": 0, "end": 2, "en": "a dog"}]
    assert corpus.dropped == {"its video is not listed": 1}


@pytest.mark.parametrize(("fault", "place"), [({"split": "trian"}, "videos/0/split"), ({"caption": None}, "0/caption")])
def test_a_fault_is_placed(read, fault, place):
    with pytest.raises(UserError, match=f"a.json, at .*{place}"):
        read(**fault)
