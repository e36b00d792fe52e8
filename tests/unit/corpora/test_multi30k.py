import gzip

import pytest
from pydantic import TypeAdapter, ValidationError

from vidgloss.artifacts.corpus import Corpus
from vidgloss.corpora.multi30k import write_multi30k
from vidgloss.errors import UserError
from vidgloss.settings.own import Corpora


def corpus(**settings):
    return TypeAdapter(Corpora).validate_python({"multi30k": settings})["multi30k"]


def test_the_official_files_are_read_unless_the_user_names_others():
    assert corpus().official_paths(["en_masked", "cs"])["test"] == [
        "data/task1/image_splits/test_2016_flickr.txt",
        "data/task1/raw/test_2016_flickr.en.gz",
        "data/task1/raw/test_2016_flickr.cs.gz",
    ]
    assert corpus(file="mine.tsv").official_paths(["en", "de"]) == {}
    with pytest.raises(ValidationError, match="leave it out"):
        corpus(file="mine.tsv", test_set="test_2018_flickr")
    with pytest.raises(ValueError, match="test_2017_mscoco is in en, de, fr, and translation.pair needs cs"):
        corpus(test_set="test_2017_mscoco").layout("multi30k", ["en", "cs"])


def test_lines_are_paired_with_their_images_packed_or_not(tmp_path):
    paths = [tmp_path / name for name in ("test.txt", "test.en.gz", "test.de")]
    paths[0].write_text("COCO_val2014_000000000007.jpg#367178\n12_ab.jpg\n")
    paths[1].write_bytes(packed := gzip.compress(b"A dog.\nTwo\tcats.\n"))
    paths[2].write_bytes("\ufeffEin Hund.\r\nZwei Kätzchen.\r\n\r\n".encode())

    def read():
        return write_multi30k(tmp_path / "corpus", "multi30k", ["en", "de"], {"test": paths})

    assert read() == ["COCO_val2014_000000000007", "12_ab"]
    assert Corpus(tmp_path / "corpus").read("test", ["id", "en", "de"]).to_pydict() == {
        "id": ["test/1", "test/2"],
        "en": ["A dog.", "Two cats."],
        "de": ["Ein Hund.", "Zwei Kätzchen."],
    }
    paths[2].write_text("Ein Hund.\n")
    with pytest.raises(UserError, match="test.de has 1 lines, but .*test.txt lists 2 images"):
        read()
    paths[1].write_bytes(packed[:-10])
    with pytest.raises(UserError, match="test.en.gz is a damaged gzip file"):
        read()
