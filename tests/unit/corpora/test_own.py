import json
import math

import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vidgloss.artifacts.corpus import Corpus
from vidgloss.corpora.own import write_given
from vidgloss.errors import UserError
from vidgloss.settings.own import OwnCorpus

AWKWARD = [
    ("007", '"Stop," he said; twice.', "„Halt“, sagte er"),
    ("1e3", "None", "NA"),
    ("010", 'A 5" nail', "null"),
    ("7", '"Unclosed', "1.50"),
]
FRAME = pandas.DataFrame(AWKWARD, columns=["video", "en", "de"])


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files=None, languages=("en", "de"), **settings):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        settings = settings if settings.keys() & {"file", "train"} else {"file": next(iter(files)), **settings}
        write_given(tmp_path / "given", OwnCorpus.parse(settings, "the test").layout("talks", languages))
        corpus = Corpus(tmp_path / "given")
        return [{**row, "split": split} for split in corpus.splits for row in corpus.read(split).to_pylist()]

    return run


def cells(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def plain_tsv(path, header=()):
    path.write_text("".join("\t".join(row) + "\n" for row in [*header, *AWKWARD]), encoding="utf-8")


BY_POSITION = {"columns": {"video": 1, "en": 2, "de": 3}}
FORMATS = [
    ("a.csv", lambda path: FRAME.to_csv(path, index=False), {}),
    ("a.CSV", lambda path: FRAME.to_csv(path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"), {}),
    ("a.csv", lambda path: FRAME.to_csv(path, index=False, header=False), BY_POSITION),
    ("a.csv", lambda path: FRAME.to_csv(path, sep=";", index=False, header=False), BY_POSITION),
    ("a.tsv", lambda path: FRAME.to_csv(path, sep="\t", index=False), {}),
    ("a.tsv", lambda path: FRAME.to_csv(path, sep="\t", index=False, header=False, quoting=1), BY_POSITION),
    ("a.tsv", lambda path: plain_tsv(path, [("Video", "EN", "de")]), {}),
    ("a.txt", plain_tsv, BY_POSITION),
    ("a.jsonl", lambda path: FRAME.to_json(path, orient="records", lines=True), {}),
    ("a.parquet", FRAME.to_parquet, {}),
    ("a.parquet", FRAME.to_parquet, BY_POSITION),
]


@pytest.mark.parametrize(("name", "save", "settings"), FORMATS)
def test_text_stays_text_in_every_format(read, tmp_path, name, save, settings):
    save(tmp_path / name)
    rows = read(file=name, **settings)
    assert cells(rows, "media_id", "en", "de") == AWKWARD
    assert cells(rows, "id", "start", "end", "split") == [(str(n), 0, math.inf, "train") for n in (1, 2, 3, 4)]


def test_parallel_files_pair_up_line_by_line(read):
    files = {"a.en": '\ufeff"One\r\n\r\nNone\r\nthree\rmore\n\n\n', "a.de": "Eins\n\n\ndrei", "b": "x\n"}
    rows = read(files, train={"de": "a.de", "en": "a.en", "fr": "absent"}, test={"en": "b", "de": "b"})
    expected = [("train/1", '"One', "Eins"), ("train/2", "None", ""), ("train/3", "three more", "drei")]
    assert cells(rows, "id", "en", "de") == [*expected, ("test/1", "x", "x")]
    with pytest.raises(UserError, match="corpora.talks.file: .*line for line, but a.en has 6 and b has 1"):
        read(file={"en": "a.en", "de": "b"})


def test_old_mac_line_ends_change_nothing(read):
    rows = read({"a.en": "coffee\r\rtea\r", "a.de": "Café\n\nTee"}, file={"en": "a.en", "de": "a.de"})
    assert cells(rows, "en", "de") == [("coffee", "Café"), ("tea", "Tee")]


def test_a_title_above_headless_rows_changes_no_id(read):
    rows = read({"a.csv": "My talks\n\n007,a,b\n008,c,d\n"}, **BY_POSITION)
    assert cells(rows, "id", "en") == [("line 1", ""), ("1", "a"), ("2", "c")]


def test_nested_fields_numbers_and_gaps(read, tmp_path):
    records = [{"n": 1, "text": {"en": "a", "de": "b"}, "t": 1.5}, {"n": 2, "text": {"en": "c"}, "t": math.nan}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    columns = {"en": "text.en", "de": "text.de", "video": "n", "start": "n", "end": "t"}
    for name in ("a.parquet", "a.jsonl"):
        rows = read(file=name, columns=columns)
        assert cells(rows, "media_id", "start", "end", "en", "de") == [("1", 1, 1.5, "a", "b"), ("2", 0, 0, "c", "")]


VIDEO = {"source": "videos", "path": "videos", "encoder": "logmel"}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("start_time", "end_time"),
        ("clipStart", "clipEnd"),
        ("Begin (s)", "Stop (s)"),
        ("from", "to"),
        ("TSTART", "TEND"),
    ],
)
def test_times_under_other_names_are_used_or_ignored_only_on_request(read, name, start, end):
    frame = pandas.DataFrame([("a", "b", "v", 1, 2, "Ann")], columns=["en", "de", "video", start, end, "sender"])
    frame.to_csv("a.csv"), frame.to_json("a.jsonl", orient="records", lines=True), frame.to_parquet("a.parquet")
    with pytest.raises(UserError) as refusal:
        read(file=name, video=VIDEO)
    assert f"add {{start: {start}, end: {end}}} to corpora.talks.columns" in str(refusal.value)
    assert "add {start: null, end: null}" in str(refusal.value)
    assert cells(read(file=name, video=VIDEO, columns={"start": start, "end": end}), "start", "end") == [(1, 2)]
    assert cells(read(file=name, video=VIDEO, columns={"start": None, "end": None}), "end") == [(math.inf,)]
    assert cells(read(file=name), "en") == [("a",)]


def test_joined_files_read_like_one(read):
    files = {"a.csv": "\ufeffen,de\na,b\n" * 2, "a.jsonl": '\ufeff{"en": "a", "de": "b"}\n' * 2}
    for name in files:
        assert cells(read(files, file=name), "id", "en", "de") == [("1", "a", "b"), ("2", "a", "b")]


def test_parquet_may_nest_deeply_but_not_repeat_a_column(read):
    pq.write_table(pa.Table.from_pylist([{"a": {"b": {"en": "x"}}, "de": "y"}]), "a.parquet")
    assert cells(read(file="a.parquet", columns={"en": "a.b.en"}), "en", "de") == [("x", "y")]
    pq.write_table(pa.table([["a"], ["b"], ["c"]], names=["en", "de", "en"]), "a.parquet")
    with pytest.raises(UserError, match="a.parquet has two columns named 'en'"):
        read(file="a.parquet")


def test_times_splits_and_file_names(read):
    table = "clip;start;end;split;text;n\nA.MP4;-0,1;1,5;Dev;a;01\nday1\\b.v2;1:02:03,25;75:00;TEST;b;02\n"
    columns = {"en_masked": "text", "en": "text", "video": "clip", "id": "n"}
    rows = read({"a.csv": table}, ("en_masked", "en"), columns=columns)
    assert cells(rows, "id", "split", "media_id", "start", "end", "en_masked", "en") == [
        ("01", "validation", "A", 0, 1.5, "a", "a"),
        ("02", "test", "day1/b.v2", 3723.25, 4500, "b", "b"),
    ]
    rows = read({"a.csv": table}, (), columns={"caption": "text", "video": "clip", "split": None})
    assert cells(rows, "split", "en") == [("train", "a"), ("train", "b")]


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        ("a.csv", "english,de\na,b\n", {}, r"a.csv has no header with the columns \(en, de\).*corpora.talks.columns"),
        ("a.csv", "en,de\n", {}, "no rows with text in a.csv"),
        ("a.csv", "en,de\n\na,b\nc, d,e\n", {}, "a.csv, line 4: the row has more cells"),
        ("a.csv", "en,de,split\na,b,train\nc,d,\n", {}, "a.csv, line 3: the split is ''"),
        ("a.csv", "en,de,n\na,b,1\nc,d,1\n", {"id": "n"}, "line 3: the id '1' is empty or repeated"),
        ("a.csv", 'en,de,video,start,end\na,b,v,0,"1,500"\n', {}, "line 2: the end is '1,500'"),
        ("a.csv", "en,de,video,start,end\na,b,v,nan,2\n", {}, "line 2: the start is 'nan'"),
        ("a.csv", "en,de,video,start\na,b,v,0\n", {}, "only the start"),
        ("a.csv", "en,de\na,b\n", {"en": 1, "de": 2}, "line 1: this is a header"),
        ("a.csv", "a,b\nEN,DE\n", {"en": 1, "de": 2}, "line 2: this is a header"),
        ("a.csv", "en,de,Subset\na,b,test\n", {}, "line 1: 'Subset' .*{split: Subset}.*{split: null}"),
        ("a.jsonl", '{"En": "a", "EN": "b", "de": "c"}', {}, "line 1, has two columns named 'en'"),
        ("a.csv", "a,b;c\nd,e;f\n", {"en": 1, "de": 2}, "could be separated by"),
        ("a.tsv", "a\tb\n", {"en": 1, "de": 3}, "no row of 3 columns"),
        ("a.jsonl", '{"en": "a", "fr": "b"}', {}, "line 1, has no column 'de'. It has: en, fr"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a",', {}, "line 2: .*one whole JSON object"),
        ("a.jsonl", '{"en": "a", "de": "b", "en": "c"}', {}, "line 1: the key 'en' is given 2 times"),
        ("a.jsonl", '{"en":' * 101 + "1" + "}" * 101, {}, "line 1: it is nested more than 100"),
        ("a.jsonl", '{"en": ["a"], "de": "b"}', {}, "line 1: 'en' is not text"),
        ("a.jsonl", '{"en": "\\ud83d", "de": "b"}', {}, "surrogate"),
        ("a.json", '[{"en": "a", "de": "b"}]', {}, "one whole JSON object"),
        ("a.jsonl", "\n", {}, "a.jsonl is empty"),
        ("a.parquet", "PAR1", {}, "not a complete Parquet file"),
        ("a.xlsx", "PK", {}, "save it as CSV"),
    ],
)
def test_a_mistake_names_the_setting_the_file_and_the_line(read, name, text, columns, message):
    with pytest.raises(UserError, match=f"^corpora.talks.file: .*{message}"):
        read({name: text}, columns=columns)
