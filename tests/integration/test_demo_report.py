import json

import pytest
from pages import example_sets, findings_of, parse_page, text_of, with_class

from vidgloss import load_model, read_corpus, read_features, read_predictions, read_table
from vidgloss.engine.jobs import JobRecord
from vidgloss.inspection.kinds import describe
from vidgloss.inspection.study import job_states

RUN = "translation/en-zh/conformer/none/vatex"


@pytest.fixture(scope="module")
def page(demo):
    return parse_page((demo / "report.html").read_text(encoding="utf-8"))


def test_the_report_holds_every_table_figure_and_model(demo, page):
    assert "generated stand-ins" in text_of(page.find("body/header"))
    tables = {card.get("id") for card in page.iterfind(".//section[@id='tables']/article")}
    assert tables == {f"table-{path.stem}" for path in demo.glob("tables/*.md")}
    assert len(page.findall(".//figure")) == len(list(demo.glob("figures/*.png"))) == 3
    curves = {text_of(title) for panel in with_class(page, "panel") for title in panel.iter("title")}
    assert curves == {"/".join(path.relative_to(demo).parts[1:-2]) for path in demo.glob("**/model/model.json")}


def test_the_caption_finding_quotes_the_table(demo, page):
    rows = read_table(demo / "tables/caption-latency").query("target == 33").set_index("method")
    finding = text_of(findings_of(page)["Does the detector beat a fixed cut?"])
    for method in ("Proposed", "Cut after fixed seconds"):
        assert "{meteor:.1f} METEOR [{meteor_low:.1f}, {meteor_high:.1f}]".format(**rows.loc[method]) in finding
    assert "{delta_meteor:+.2f} METEOR [{delta_meteor_low:+.2f}, ".format(**rows.loc["Proposed"]) in finding
    gain = rows.loc["Proposed"]  # with 18 test videos, the control's lucky guesses can bring the interval to zero
    assert gain["delta_meteor"] > 5 and finding.startswith(
        "Yes." if gain["delta_meteor_low"] > 0 else "Not measurably."
    )


def test_every_test_example_is_there_with_its_frames(demo, page):
    for own, name in zip(example_sets(page), ("vatex", "activitynet"), strict=True):
        assert own["examples"].keys() == {*read_corpus(demo / "corpora" / name, "test")["id"]}
        assert {(*example["clip"],) for example in own["examples"].values()} == {(*clip,) for clip, _ in own["frames"]}


def test_the_report_quotes_no_sentence_of_mad(demo, page):
    # The stand-ins share a grammar, so a sentence may belong to both corpora.
    mad, vatex = (read_corpus(demo / "corpora" / name) for name in ("translated/mad", "vatex"))
    secret = {*mad["en"]} - {*vatex["en"]}
    shown = text_of(page.find("body/main")) + json.dumps([own["examples"] for own in example_sets(page)])
    assert secret and not [text for text in secret if json.dumps(text) in shown or f" {text} " in shown]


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
