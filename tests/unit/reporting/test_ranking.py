"""The ranks here are fixtures: a rule stands in for the raters, and counts each translation's wrong words."""

import csv
import re
import tracemalloc
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from made_up_study import SEGMENTS, build_table, plan_of, study_with, translations
from openpyxl import Workbook, load_workbook

from vidgloss.artifacts.ratings import read_key, read_ranks, write_key
from vidgloss.errors import UserError
from vidgloss.reporting.rating_sheets import draw_items, write_sheets

STUDY, RETURNED = Path("results/paper"), Path("resources/ratings/paper")
RANKING = {"masks": ["none", "end30"], "segments_per_model": 10}
HEADER = 3  # rows of instructions above it


def draw(study="paper", change=lambda text: text, **ranking):
    ranking = {**RANKING, **ranking}
    plan, ids = plan_of("human-ranking", ranking=ranking), [segment["id"] for segment in SEGMENTS]
    texts = {str(run): dict(zip(ids, map(change, translations(run)), strict=True)) for run in plan.runs}
    groups = [[entry.name for entry in group] for group in plan.groups]
    return draw_items(study, groups, SEGMENTS, texts, study_with(ranking=ranking).ranking, seed=1)


def make_sheets(**options):
    shown = draw(**options)
    write_sheets(STUDY / "ranking/sheets/instructions.txt", shown)
    write_key(STUDY / "ranking/key.json", {code: item for code, (item, _) in shown.items()})


def filled_in(rater):
    rows = [list(row) for row in load_workbook(STUDY / f"ranking/sheets/rater-{rater}.xlsx").active.values]
    for row in rows[HEADER + 1 :]:
        errors = [text.count("错") for text in row[2::2]]
        row[3::2] = [1 + sum(other < own for other in errors) for own in errors]
    return rows


def hand_in(name, rows, encoding="utf-8", **dialect):
    RETURNED.mkdir(parents=True, exist_ok=True)
    if name.endswith(".xlsx"):
        workbook = Workbook()
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
        workbook.save(RETURNED / name)
    else:
        with (RETURNED / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)


def table():
    return build_table(STUDY, "human-ranking", ranking=RANKING)


@pytest.fixture(autouse=True)
def sheets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_sheets()


def test_sheets_are_blind_and_shuffled():
    key = read_key(STUDY / "ranking/key.json")
    rows = filled_in(1)[HEADER + 1 :]
    assert (len(rows), len(key)) == (40, 80)
    assert not any(word in str(filled_in(1)).lower() for word in ("mad", "conformer", "vatex", "end30", "clip"))
    assert min(Counter(item.runs[0].split("/")[-1] for item in key.values()).values()) >= 10
    assert len({key[row[0]].runs[0].split("/")[2] for row in rows[:10]}) == 2  # the masks are mixed
    assert len({item.segment for item in key.values() if "/none/" in item.runs[0]}) == 20
    assert {path.name for path in (STUDY / "ranking/sheets").iterdir()} == {
        "instructions.txt",
        "rater-1.xlsx",
        "rater-2.xlsx",
    }


def test_the_table_undoes_the_blinding():
    for rater in (1, 2):
        hand_in(f"{rater}.xlsx", filled_in(rater))
    expected = []
    for item, (_, *texts) in draw().values():
        errors = {run.split("/")[-1]: text.count("错") for run, text in zip(item.runs, texts, strict=True)}
        if "/end30/" in item.runs[0]:
            expected.append(1 + sum(count < errors["opensubtitles+vatex"] for count in errors.values()))
    first, *_, last = (built := table()).rows
    assert (last["mask"], last["pretraining"], last["segments"], last["ratings"]) == (
        "End 30%",
        "OpenSubtitles",
        20,
        40,
    )
    assert last["rank"].value == pytest.approx(np.mean(expected))
    assert (first["rank"].significant, last["rank"].significant, last["paper_rank"].value) == (None, True, 2.12)
    assert built.stamps["Ratings"] == "80 of 80 rows, by 2 of 2 raters"


def test_segments_of_too_few_youtube_videos_earn_no_mark():
    key = STUDY / "ranking/key.json"
    key.write_text(re.sub(r'"clip(\d+) ', lambda clip: f'"film{int(clip[1]) % 3}_{clip[1]}_99 ', key.read_text()))
    hand_in("a.xlsx", filled_in(1))
    built = table()
    assert {(row["videos"], row["rank"].significant, row["p_tukey"]) for row in built.rows} == {(3, None, None)}
    assert all(words in " ".join(built.notes) for words in ("resamples of the 3 test videos", "needs at least 8"))


@pytest.mark.parametrize(
    ("name", "rank", "options"),
    [
        ("a.csv", "{}.0", {"encoding": "utf-8-sig"}),
        ("a.CSV", "{},00", {"delimiter": ";"}),
        ("a.tsv", " {} ", {"delimiter": "\t"}),
        ("b.xlsx", "{}", {}),
    ],
)
def test_a_sheet_gives_the_same_table_however_it_was_saved(name, rank, options):
    hand_in("a.xlsx", rows := filled_in(1))
    clean = table()
    for row in rows[HEADER + 1 :]:
        row[3::2] = map(rank.format, row[3::2])
    hand_in(name, [*rows[: HEADER + 1], [], *rows[:HEADER:-1], ["A remark"]], **options)
    (RETURNED / "~$a.xlsx").write_text("a lock file")
    assert table() == clean  # a copy is not a second rater
    (RETURNED / "a.xlsx").unlink()
    assert table() == clean


def test_a_partial_sheet_counts_only_its_complete_rows_and_says_so():
    key, rows = read_key(STUDY / "ranking/key.json"), filled_in(2)
    unmasked = [row for row in rows[HEADER + 1 :] if "/none/" in key[row[0]].runs[0]]
    unmasked[0][3], unmasked[1][3::2] = None, [None] * 4
    hand_in("a.csv", [rows[HEADER], *unmasked])
    built = table()
    assert built.stamps["Ratings"] == "18 of 80 rows, by 1 of 2 raters; partly ranked rows, which are left out: 1"
    assert [(row["segments"], "rank" in row) for row in built.rows] == [(18, True)] * 4 + [(0, False)] * 4


@pytest.mark.parametrize("change", [{"study": "another"}, {"change": str.upper}])
def test_sheets_of_another_study_or_of_other_translations_are_refused(change):
    hand_in("a.xlsx", filled_in(1))
    make_sheets(**change)
    with pytest.raises(UserError, match="a.xlsx, row 5: item .* is not in this study's current sheets"):
        table()


def test_more_raters_and_segments_leave_earlier_ratings_valid_and_old_sheets_in_place():
    assert draw().keys() < draw(raters=3, segments_per_model=12).keys()
    (STUDY / "ranking/sheets/rater-1.xlsx").write_text("filled in where it lay")
    make_sheets(raters=3)
    assert [path.read_text() for path in STUDY.glob("ranking/earlier-*/rater-1.xlsx")] == ["filled in where it lay"]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        *((3, rank, f"row 5, Rank A: '{rank}' is not a rank") for rank in (0, 5, 1.5, "best")),
        (0, None, "row 5 has ranks but no item"),
    ],
)
def test_a_wrong_cell_is_named(column, value, message):
    rows = filled_in(1)
    rows[HEADER + 1][column] = value
    hand_in("a.xlsx", rows)
    with pytest.raises(UserError, match=message):
        table()


def test_two_versions_of_a_sheet_that_disagree_are_refused():
    hand_in("a.csv", rows := filled_in(1))
    rows[-1][3::2] = [4] * 4
    hand_in("b.csv", rows)
    with pytest.raises(UserError, match="b.csv, row 44 and .*a.csv, row 44 rank the same item differently"):
        table()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.ods", b"", "Save it as .xlsx"), ("a.xlsx", b"cut short", "damaged"), ("blank.xlsx", None, "No row is fully")],
)
def test_a_file_that_gives_no_ratings_is_not_passed_over(name, content, message):
    RETURNED.mkdir(parents=True)
    (RETURNED / name).write_bytes((STUDY / "ranking/sheets/rater-1.xlsx").read_bytes() if content is None else content)
    with pytest.raises(UserError, match=message):
        table()


def test_a_far_cell_costs_no_more_than_a_near_one():
    hand_in("a.xlsx", filled_in(1))
    key, workbook = read_key(STUDY / "ranking/key.json"), load_workbook(RETURNED / "a.xlsx")
    workbook.worksheets[1]["XFD100000"] = "a slip"
    workbook.worksheets[1].merged_cells.add("AA1000:XFD90000")
    workbook.save(RETURNED / "far.xlsx")
    tracemalloc.start()
    ranks, peak = read_ranks([RETURNED / "far.xlsx"], key), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(ranks), ranks) == (40, read_ranks([RETURNED / "a.xlsx"], key))
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("old", "new", "times", "message"),
    [
        ("Reference", "\ufffe", 1, "is damaged"),
        ("Reference", "Rank A", 1, "two columns named 'Rank A'"),
        ("Reference", " ", 51_000_000, "unpacks to over 50 MB"),
    ],
)
def test_a_workbook_that_cannot_be_trusted_is_refused(old, new, times, message):
    RETURNED.mkdir(parents=True)
    with (
        zipfile.ZipFile(STUDY / "ranking/sheets/rater-1.xlsx") as blank,
        zipfile.ZipFile(RETURNED / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as edited,
    ):
        for name in blank.namelist():
            edited.writestr(name, blank.read(name).replace(old.encode(), new.encode() * times))
    with pytest.raises(UserError, match=message):
        table()


def test_a_translation_stays_text():
    make_sheets(change=lambda text: "=1+1\x00\ufffe\uffff😀")
    cell = load_workbook(STUDY / "ranking/sheets/rater-1.xlsx").active["C5"]
    assert (cell.value, cell.data_type) == ("=1+1   😀", "s")
