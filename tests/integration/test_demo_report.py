import re

import pytest
from pages import example_lists, parse_page, text_of, with_class

from vidgloss import load_model, read_corpus, read_features, read_predictions, read_table
from vidgloss.experiments.jobs import JobRecord
from vidgloss.inspection.kinds import describe
from vidgloss.inspection.study import job_states

RUN = "translation/en-zh/conformer/none/vatex"


@pytest.fixture(scope="module")
def page(demo):
    return parse_page((demo / "report.html").read_text(encoding="utf-8"))


def test_the_report_holds_every_table_figure_and_model(demo, page):
    assert "generated stand-ins" in text_of(page.find("body/header"))
    tables = {card.get("id") for card in page.iter("article") if card.get("id")}
    assert tables == {f"table-{path.stem}" for path in demo.glob("tables/*.md")}
    assert len(page.findall(".//figure/img")) == len(list(demo.glob("figures/*.png"))) == 2
    curves = {text_of(title) for panel in with_class(page, "panel") for title in panel.iter("title")}
    assert curves == {"/".join(path.relative_to(demo).parts[1:-2]) for path in demo.glob("**/model/model.json")}


def test_examples_have_frames_and_captions_have_probabilities(page):
    assert all(with_class(example, "strip") for example in with_class(page, "example"))
    assert re.search("[\u4e00-\u9fff]", text_of(example_lists(page, "All systems")["At random"][0]))
    assert example_lists(page, "Another clip against Right clip")["Largest losses"]
    assert all(example.findall(".//polyline") for example in example_lists(page, "latency")["At random"])


def test_the_report_quotes_no_sentence_of_mad(demo, page):
    # The stand-ins share a grammar, so a sentence may belong to both corpora.
    mad, vatex = (read_corpus(demo / "corpora" / name) for name in ("translated/mad", "vatex"))
    secret = {*mad["en"], *mad["id"]} - {*vatex["en"]}
    assert secret and secret.isdisjoint(text_of(cell) for cell in page.iterfind(".//td[@lang]"))


def test_every_job_is_done_and_every_artifact_can_be_inspected(demo):
    record = JobRecord.read(demo)
    assert set(job_states(record).values()) == {"done"}
    outputs = [record.locate(name) for name in record.makers]
    artifacts = [path for path in outputs if not {"inputs", "weights"} & {*path.parts[len(demo.parts) :]}]
    assert len(artifacts) > 100 and all(describe(path) for path in artifacts)


def test_the_api_repeats_what_the_workflow_found(demo):
    test = read_corpus(demo / "corpora/vatex", "test").merge(read_predictions(demo / RUN / "predictions/test.jsonl"))
    model = load_model(demo / RUN / "model")
    for row in test.head(3).itertuples():
        rows = read_features(demo / "features/vatex", row.media_id, row.start, row.end)
        assert model.translate([row.en], rows) == [row.text]
    assert read_table(demo / "tables/masking")["bleu"].between(0, 100.001).all()
    assert hasattr(load_model(demo / "captioning/av/student-s0.6/model"), "caption")
