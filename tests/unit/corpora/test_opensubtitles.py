import zipfile

import pytest

from vidgloss.artifacts.corpus import Corpus
from vidgloss.corpora import opensubtitles
from vidgloss.errors import UserError

ENGLISH = ["", "a\rb", 'NA\u2028"', *(f"line {n}" for n in range(4, 1001))]
CHINESE = [f"行{n}" for n in range(1, 1001)]


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.setattr(opensubtitles, "BATCH_LINES", 70)

    def prepare(english=ENGLISH, chinese=CHINESE, seed=1):
        path = tmp_path / "en-zh_cn.txt.zip"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("OpenSubtitles.en-zh_cn.en", "\n".join(english))
            archive.writestr("OpenSubtitles.en-zh_cn.zh_cn", "\ufeff" + "".join(line + "\r\n" for line in chinese))
        opensubtitles.write_opensubtitles(tmp_path / "corpus", path, path, 0.05, seed)
        corpus = Corpus(tmp_path / "corpus")
        return [corpus.read(split, ["id", "en", "zh"]).to_pylist() for split in ("train", "validation")]

    return prepare


def test_every_pair_lands_unchanged_in_one_split(prepare):
    train, validation = prepare()
    rows = sorted(train + validation, key=lambda row: int(row["id"]))
    assert len(validation) == 50
    assert [(row["en"], row["zh"]) for row in rows] == list(zip(ENGLISH, CHINESE, strict=True))


def test_the_seed_decides_the_split(prepare):
    assert prepare(seed=1) == prepare(seed=1) != prepare(seed=2)


@pytest.mark.parametrize("lines", [0, 140, 999])
def test_unequal_line_counts_are_an_error(prepare, tmp_path, lines):
    with pytest.raises(UserError, match=f"has 1,000 lines, .* has {lines}\\."):
        prepare(chinese=CHINESE[:lines])
    assert not (tmp_path / "corpus").exists()


def test_empty_files_are_an_error(prepare):
    with pytest.raises(UserError, match="none for training"):
        prepare([], [])
