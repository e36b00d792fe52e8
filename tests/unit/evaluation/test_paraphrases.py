import gzip
from contextlib import closing

from vidgloss.evaluation import coco
from vidgloss.evaluation.coco import Meteor
from vidgloss.evaluation.paraphrases import Paraphrases

ENTRIES = ["0.1\na lot of\nmany\n", "0.2\nbig\nlarge\n", "0.3\nsofa\ncouch\n", "0.4\ncafé\nlot\n", "0.5\na of\nsome\n"]


def test_an_entry_is_kept_if_either_of_its_phrases_occurs_in_a_reference(tmp_path):
    (table := tmp_path / "table.gz").write_bytes(gzip.compress("".join(ENTRIES).encode()))
    for references, kept in [(["A lot of dogs", "a large 0.3"], [0, 1, 3]), (["nothing"], []), ([], [])]:
        with (part := tmp_path / "part.gz").open("wb") as file:
            Paraphrases(table).write_part(references, file)
        assert gzip.decompress(part.read_bytes()).decode() == "".join(ENTRIES[number] for number in kept)


def test_new_references_get_their_paraphrases_from_a_new_part_and_at_last_from_the_whole(tmp_path, monkeypatch):
    (table := tmp_path / "table.gz").write_bytes(gzip.compress(b"0.1\naaa\nbbb\n0.1\nccc\nddd\n0.1\neee\nfff\n"))
    monkeypatch.setattr(coco, "PARAPHRASES", table)
    monkeypatch.setattr(coco, "MAX_PARTS", 2)
    with closing(Meteor()) as meteor:
        scores = [meteor.scores([[pair]])[0] for pair in [("aaa", "bbb"), ("ddd", "ccc"), ("eee", "fff"), ("a", "b")]]
    assert scores[0] == scores[1] == scores[2] > scores[3] == 0
