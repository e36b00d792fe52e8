import json
import random

import pytest

from vidgloss.corpora.alignment import misfit
from vidgloss.corpora.systems import read_system
from vidgloss.errors import UserError


def sentence(generator):
    return " ".join("".join(generator.choices("abcdeilmnorstu", k=5)) for _ in range(8))


GENERATOR = random.Random(0)
GIVEN = [{"id": f"{n:03}", "en": sentence(GENERATOR), "de": sentence(GENERATOR)} for n in range(60)]
SAID = {row["id"]: " ".join([*row["de"].split()[:5], "ganz", "anders"]) for row in GIVEN}
ROWS = [row for row in GIVEN if row["id"] not in ("007", "030")]  # two were dropped
LINES = [SAID[row["id"]] for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def run(lines, name="theirs.de"):
        text = "\r\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_text(f"\ufeff{text}\r\n")
        return read_system(tmp_path / name, ROWS, list(SAID), ("en", "de"))

    return run


def test_a_file_may_follow_the_used_rows_the_given_rows_or_ids(read):
    assert read([*LINES, ""]) == read(SAID.values()) == LINES
    assert read([{"id": key, "text": SAID[key]} for key in reversed(SAID)], "a.jsonl") == LINES
    assert read(["Text;ID", *(f"{text};{key}" for key, text in SAID.items())], "a.csv") == LINES


def test_blank_translations_keep_their_places(read):
    assert read(["", *list(SAID.values())[1:-2], "", ""]) == ["", *LINES[1:-2], "", ""]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[:-1], "has 57 translations, and the test split 58 sentences, or 60 before"),
        (LINES[::-1], "to 58 fit other sentences about as well"),
        (["de", *LINES[:-1]], "fit the sentences 1 earlier better"),
        ([*LINES[:40], *LINES[41:], "Ende"], "sentences 41 to 57 fit the sentences 1 later better"),
        (list(SAID.values())[:58], "does not line up"),  # as many lines as are used, but not those
        ([""] * 58, "no translation"),
    ],
)
def test_lines_that_do_not_fit_are_refused(read, lines, message):
    with pytest.raises(UserError, match=message):
        read(lines)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": n, "text": text} for n, text in enumerate(LINES)], "lacks 58 of the 58 test ids, such as '000'"),
        ([{"id": f"{n - 1:03}", "text": text} for n, text in enumerate([*SAID.values(), "Ende"])], "1 later"),
        ([{"id": "000", "text": "a"}] * 2, "twice"),
        ([{"id": row["id"], "source": ROWS[0]["en"], "text": row["de"]} for row in ROWS], r"\(id 001\)"),
    ],
)
def test_ids_alone_prove_nothing(read, rows, message):
    with pytest.raises(UserError, match=message):
        read(rows, "a.jsonl")


def test_sources_prove_the_places_of_even_the_worst_translations(read):
    rows = [
        {"id": row["id"], "source": row["en"].upper(), "text": text}
        for row, text in zip(ROWS, LINES[::-1], strict=True)
    ]
    assert read(rows, "a.jsonl") == LINES[::-1]


def test_a_copy_of_the_source_and_a_constant_are_baselines(read):
    for lines in ([row["en"] for row in ROWS], ["Ein Mann."] * 58):
        assert read(lines) == lines


def test_a_real_system_fits_until_a_line_is_lost(real_data):
    names = "hyp.Online-W.zh", "src.en", "ref.A.zh"
    texts, *rows = ((real_data / f"wmt22/generaltest2022.en-zh.{name}").read_text().splitlines() for name in names)
    assert misfit(texts, *rows, "zh") is None
    assert "2021 to 2036 fit the sentences 1 later" in misfit([*texts[:2020], *texts[2021:], ""], *rows, "zh")
