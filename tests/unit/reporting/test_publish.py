import csv
import html
import re

import pytest
from markdown_it import MarkdownIt

from vidgloss.artifacts.tables import P_VALUE, Column, Estimate, Table, load_table
from vidgloss.reporting.formats import as_latex, as_markdown, as_tsv, printed_rows
from vidgloss.reporting.publish import publish_table

BLEU = Column(key="bleu", heading="BLEU", format=".1f")
TABLE = Table(
    title="Scores",
    columns=[
        Column(key="model", heading="Model", label=True),
        BLEU,
        Column(key="p", heading="p", format=P_VALUE),
        Column(key="unused", heading="Unused"),
        BLEU.papers(),
    ],
    rows=[
        {"model": "Text", "bleu": Estimate(value=-1.26), "paper_bleu": 30},
        {"model": "Text", "bleu": Estimate(value=2.5, interval=(1, 4), spread=0.5, significant=True), "p": 1e-5},
    ],
    generated=True,
    stamps={"COMET": "not run"},
    notes=["A note."],
)


def publish(folder):
    study = folder / "results" / "study"
    study.mkdir(parents=True)
    (study / "scores.json").write_text("{}")
    path = study / "tables" / "scores.json"
    publish_table(path, TABLE, inputs=[study / "scores.json"], settings={"a": 1}, seeds=[1], ids={"test": ["b", "a"]})
    return path


def test_a_reader_sees_marks_spreads_and_intervals_but_no_repeated_label():
    assert printed_rows(TABLE) == [["Text", "−1.3", "", "30.0"], ["", "2.5* ± 0.5 [1.0, 4.0]", "<0.001", ""]]


def test_tsv_gives_each_number_a_column():
    header, first, second = (line.split("\t") for line in as_tsv(TABLE).splitlines())
    assert header == [
        "model",
        "bleu",
        "bleu_low",
        "bleu_high",
        "bleu_sd",
        "bleu_significant",
        "p",
        "paper_bleu",
        "note_data",
        "note_comet",
    ]
    assert first[:8] == ["Text", "-1.26", "", "", "", "", "", "30"]
    assert second[:8] == ["Text", "2.5", "1", "4", "0.5", "1", "1e-05", ""]


@pytest.mark.parametrize("render", [as_tsv, as_markdown, as_latex])
def test_every_format_carries_the_stamps_and_labels_the_papers_figures(render):
    assert all(words in render(TABLE).lower() for words in ("generated", "not run", "paper"))
    assert "generated" not in render(TABLE.model_copy(update={"generated": False}))


def test_a_table_loads_again_and_is_the_same_in_any_folder(tmp_path):
    here, there = publish(tmp_path / "here"), publish(tmp_path / "there")
    table, provenance = load_table(here)
    assert table == TABLE
    assert list(provenance["inputs"]) == ["scores.json"]
    assert provenance["ids"]["test"]["count"] == 2
    for suffix in (".tsv", ".md", ".tex", ".json"):
        assert here.with_suffix(suffix).read_bytes() == there.with_suffix(suffix).read_bytes()


def holding(text):
    columns = [Column(key="text", heading="Text"), BLEU]
    return Table(title="Title", columns=columns, rows=[{"text": text, "bleu": 1}], generated=False)


@pytest.mark.parametrize(
    "text",
    ["a|b", "*a* _b_ __c__ d_e", "<b>x</b> <1@b.c>", "[a](b) ![c](d)", "`a` \\| ~~b~~", "&amp; &#65;", "a\nb\tc"],
)
def test_text_stays_text_in_markdown(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(holding(text)))
    cell = re.findall("<td.*?>(.*)</td>", page)[0]
    assert "<" not in cell
    assert html.unescape(cell) == " ".join(text.split())


def test_text_stays_text_in_latex():
    assert r"{[}\textbackslash{}input\{x\} 5\% \& \$\_\# & 1.0 \\" in as_latex(holding("[\\input{x}\n\n5% & $_#"))


@pytest.mark.parametrize(("text", "stored"), [(" =1+1", "'=1+1"), ("@x", "'@x"), ('"a"\tb\r\nc', '"a" b c')])
def test_text_stays_text_in_a_spreadsheet(text, stored):
    assert list(csv.reader(as_tsv(holding(text)).splitlines(), delimiter="\t"))[1] == [stored, "1"]
