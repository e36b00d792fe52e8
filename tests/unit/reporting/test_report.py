import base64
import hashlib
import io
import json
import random
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from made_up_report import MARKUP, SMALL, STUDY, caption_page, page_of, record_of, study_folder
from made_up_study import SEGMENTS, build_table, study_with, translations
from pages import example_sets, findings_of, parse_page, rows_of, text_of, with_class
from PIL import Image
from sacrebleu import sentence_chrf
from sample_videos import number_on, numbered_video

from vidgloss import read_table
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.model import ModelCard
from vidgloss.artifacts.tables import Estimate, Table
from vidgloss.catalog.metrics import METRICS
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import SweepPlan, caption_plan
from vidgloss.media.decoding import Source
from vidgloss.media.listings import write_whereabouts
from vidgloss.reporting.caption_figures import training_charts
from vidgloss.reporting.charts import Axis, Chart, Line, thinned
from vidgloss.reporting.colours import METHODS, RunColours
from vidgloss.reporting.report import examples, translation_examples
from vidgloss.reporting.report.curves import learning_curves
from vidgloss.reporting.report.differences import Difference, tally
from vidgloss.reporting.report.examples import Clip
from vidgloss.reporting.report.layout import parts
from vidgloss.reporting.report.page import render_report
from vidgloss.reporting.report.rule_graph import draw_rules, rule_edges
from vidgloss.reporting.report.thumbnails import GAP, thumbnails
from vidgloss.runs import Run

CONFORMER = "en-zh/conformer/none/vatex"
OFF = {"enabled": False}


@pytest.fixture
def folder(tmp_path):
    return study_folder(tmp_path)


def quoted(row, key):
    """An estimate of a stored table, as a finding should give it."""
    return f"{row[key]:+.1f} BLEU [{row[key + '_low']:+.1f}, {row[key + '_high']:+.1f}]".replace("-", "−")


def test_tables_stand_beside_the_papers_figures_and_drops_are_counted(folder):
    root = parse_page(page_of(folder, "mad-pretraining", **SMALL))
    (card,) = root.findall(".//article[@id='table-mad-pretraining']")
    for label in with_class(card, "repeated"):
        label.clear()
    markdown = (folder / "tables/mad-pretraining.md").read_text().replace("\\", "").splitlines()
    expected = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown if line.startswith("| ")]
    assert rows_of(card.find(".//table")) == [expected[0], *expected[2:]]
    assert "Paper's BLEU" in map(text_of, with_class(card, "paper"))
    assert [[text_of(cell) for cell in row] for row in with_class(root, "dropped")] == [
        ["Dropped", "video is private", "9", "11.5%", ""]
    ]
    assert "enerated" not in text_of(root.find("body"))


def test_generated_data_is_explained_and_the_policy_admits_the_script(folder):
    root = parse_page(page_of(folder, "hyperparameters", **SMALL, generated=True))
    assert "say nothing about real data" in text_of(root.find("body/header"))
    assert not example_sets(root) and not findings_of(root)
    script = base64.b64encode(hashlib.sha256(root.find("body/script[@type='module']").text.encode()).digest()).decode()
    assert f"'sha256-{script}'" in root.find("head/meta[@http-equiv]").get("content")


def test_findings_quote_the_stored_tables_and_link_to_them(folder):
    root = parse_page(page_of(folder, "mad-pretraining", "video-reliance", **SMALL))
    assert "VATEX (27 sentences to train on, and 36 to test)" in text_of(root.find("body/header"))
    scratch, pretrained = (row for _, row in read_table(folder / "tables/mad-pretraining").tail(2).iterrows())
    wrong_clip = read_table(folder / "tables/video-reliance").iloc[1]
    gain, control = quoted(scratch, "vs_text_bleu"), quoted(wrong_clip, "delta_bleu")
    expected = {  # the made-up models gain nothing from video, but lose with a wrong clip
        "Does video help?": (f"Conformer against text only: {gain}, no measurable difference.", "mad-pretraining"),
        "Does the model use its clip?": (
            f"Yes. Conformer with a wrong clip against the right one: {control}, a loss.",
            "video-reliance",
        ),
        "Does pretraining help?": (quoted(pretrained, "delta_bleu"), "mad-pretraining"),
    }
    for question, (words, table) in expected.items():
        answer = findings_of(root)[question]
        assert words in text_of(answer) and answer.find("a").get("href") == f"#table-{table}"
    first = rows_of(root.find(".//section[@id='video']"))[1]
    assert first[:5] == ["Conformer", "No mask", "No pretraining", *(x.replace(" BLEU", "") for x in (gain, control))]


@pytest.mark.parametrize(
    ("value", "interval", "significant", "verdict"),
    [
        (5, (-0.1, 9), True, "no measurable difference"),
        (0, (0, 0), False, "no measurable difference"),
        (5, (0.1, 9), False, "a gain"),
        (-5, (-9, -0.1), True, "a loss"),
        (5, (4, 6), None, "too little test data to tell"),
        (5, None, None, "too little test data to tell"),
    ],
)
def test_a_difference_is_claimed_only_if_it_was_tested_and_its_interval_leaves_zero_out(
    value, interval, significant, verdict
):
    cells = {
        "delta_bleu": Estimate(value=value, interval=interval),
        "chrf": Estimate(value=1, significant=significant),
        "paper_comet": Estimate(value=1, significant=True),
    }
    assert Difference.of("table", "A", "B", cells, "delta", METRICS["bleu"]).sentence.endswith(f", {verdict}.")


def test_a_tally_counts_every_comparison():
    gain = Difference("table", "A", "B", Estimate(value=2, interval=(1, 3)), tested=True, metric=METRICS["bleu"])
    null = replace(gain, estimate=Estimate(value=2, interval=(-1, 5)))
    assert tally([null, gain, null]) == "Of 3 such comparisons: a gain in 1, no measurable difference in 2."


def test_every_sentence_has_every_systems_words_and_sacrebleus_sentence_chrf(folder):
    (own,) = example_sets(parse_page(page_of(folder, "masking", **SMALL)))
    assert len(own["systems"]) == 8 and len(own["examples"]) == len(SEGMENTS)
    for place, system in enumerate(own["systems"]):
        for row, text in zip(SEGMENTS, translations(Run.parse(system["key"])), strict=True):
            example = own["examples"][row["id"]]
            assert (example["source"], example["reference"]) == (row["en"], row["zh"])
            assert example["texts"][example["said"][place]] == text
            assert example["scores"][place] == pytest.approx(sentence_chrf(text, [row["zh"]]).score, abs=0.051)
    assert (own["pairs"][0]["a"], own["pairs"][0]["b"]) == (CONFORMER, "en-zh/text/none/vatex")


def test_markup_stays_text_and_neither_mad_nor_leftovers_are_shown(folder):
    page_of(folder, "mad-pretraining", "masking", **SMALL)
    with write_corpus(folder / "corpora/mad", "mad", ["en", "zh"], ["train", "test"]) as mad:
        for split in ("train", "test"):
            mad.add(split, [{"id": "SECRET", "en": "SECRET", "zh": "SECRET"}])
        mad.drop(["SECRET"], MARKUP)
    root = parse_page(html := page_of(folder, "mad-pretraining", **SMALL))
    assert MARKUP in [text_of(row[1]) for row in with_class(root, "dropped")]
    assert not re.search("SECRET|masking|End 30|end30", html + json.dumps(example_sets(root)))


def test_a_lone_text_model_gets_its_score_and_no_word_on_video(folder):
    root = parse_page(page_of(folder, "mad-pretraining", mad=OFF, comet=OFF, translation={"models": ["text"]}))
    bleu = read_table(folder / "tables/mad-pretraining")["bleu"].item()
    (answer,) = findings_of(root).values()
    assert text_of(answer).startswith(f"Text only scores {bleu:.1f} BLEU [")
    assert text_of(root.find(".//h1")) == "Translation" and root.find(".//section[@id='video']") is None


def test_an_own_studys_findings_come_from_its_comparison(folder):
    translation = {"models": ["text", "conformer"], "masks": ["none"], "pretraining": ["opensubtitles"]}
    root = parse_page(page_of(folder, "comparison", "video-reliance", comet=OFF, translation=translation))
    links = {question: answer.find("a").get("href") for question, answer in findings_of(root).items()}
    assert links["Does video help?"] == links["Does pretraining help?"] == "#table-comparison"
    assert text_of(findings_of(root)["Does pretraining help?"]).startswith("Yes. Text only (pretrained on OpenSubt")


def test_an_unquotable_corpus_gives_no_examples(folder, monkeypatch):
    monkeypatch.setattr(translation_examples, "UNQUOTABLE", ("vatex",))
    assert not example_sets(parse_page(page_of(folder, "mad-pretraining", **SMALL)))


def test_past_the_limit_the_page_holds_a_sample_and_knows_the_total(folder, monkeypatch):
    monkeypatch.setattr(examples, "MAX_OUTPUTS", 40)
    (own,) = example_sets(parse_page(page_of(folder, "mad-pretraining", **SMALL)))
    assert (len(own["systems"]), len(own["examples"]), own["total"]) == (4, 10, 36)


def test_the_first_examples_get_frames_of_their_wrong_clips_too(monkeypatch):
    monkeypatch.setattr(examples, "MAX_CLIPS", 3)
    listed = [examples.Example(name, Clip(name, 0, None), "", "") for name in "abc"]
    listed[0].add("", 0, clip=Clip("z", 0, None))
    own = examples.ExampleSet("", "sentence", "", ("en", "zh"), 3, [], [], listed)
    assert [clip.media_id for clip in own.pictured] == ["a", "z", "b"]


def test_results_that_the_record_does_not_know_are_refused(folder):
    with pytest.raises(UserError, match="without --no-hooks"):
        render_report(folder, [f"{STUDY}/tables/masking.md"], None)


def test_a_perfect_caption_scores_100_whatever_its_capitals_and_full_stop(folder):
    (own,) = example_sets(parse_page(caption_page(folder)))
    keys, example = [system["key"] for system in own["systems"]], own["examples"]["e3"]
    proposed, cut = (keys.index(own["pairs"][0][side]) for side in "ab")
    assert own["pairs"][0]["title"] == "Proposed at 50% against Student, cut after fixed seconds at 50%"
    assert example["scores"][proposed] == 100
    assert example["scores"][cut] == round(sentence_chrf("a cat runs", ["a dog runs"]).score, 1)


def test_thumbnails_are_frames_of_the_clips_own_span(folder, caplog):
    video = numbered_video(folder.parents[1] / "my videos/a.mp4", 12)
    places = {
        "a": Source("a", video.relative_to(folder.parents[1]), 2, 11),
        "gone": Source("gone", video.with_stem("b")),
    }
    write_whereabouts(folder / "clips/own/found.json", places)
    record = record_of(folder, ("find", "clips/own/found.json"), ("keep", "corpora/own", "clips/own/found.json"))
    clips = [Clip(name, 1, 7) for name in ("a", "gone", "unknown")]
    strips = thumbnails(record, f"{STUDY}/corpora/own", clips, threads=1)
    assert list(strips) == clips[:1]
    assert "1 clips have no thumbnail" in caplog.text
    strip = np.pad(np.array(Image.open(io.BytesIO(strips[clips[0]]))), [(0, 0), (0, GAP), (0, 0)])
    assert [number_on(frame[:, :-GAP]) / 25 for frame in np.split(strip, 3, axis=1)] == [4, 6, 8]


def card_of(task, name, parent=None):
    history = [{"epoch": 1, "loss": 3}, {"epoch": 2, "loss": 2, "chrf": 20}, {"epoch": 3, "loss": 1, "chrf": 10}]
    training = {"seconds": 1, "epochs": 3, "best_epoch": 2, "steps": 3, "device": "", "history": history}
    recipe = {
        "architecture": {"kind": "lstm", "encoder_width": 8, "layers": 2, "embedding": 4, "dropout": 0},
        "training": {"optimizer": "adam", "learning_rate": 0.1, "finetuning_learning_rate": 0.01, "batch_size": 4},
        "search": {},
    }
    return ModelCard(
        task=task, name=name, training=training, recipe=recipe, features={}, parent=parent, seed=1, parameters=1234
    )


def test_a_curve_has_its_systems_colour_its_recipe_and_the_epoch_that_was_kept():
    names = ["a-b/text/none/x", "a-b/text/none/x.seed2", "a-b/text/none/y+x", "a-b/lstm/none/x", "a-b/lstm/end5/x"]
    cards = [card_of("translation", name, Run.parse(name).parent and "y") for name in [*names, "a-b/text/none/y"]]
    lstm, text, masked = learning_curves(cards, RunColours(map(Run.parse, names)), None)
    first, second, pretraining, tuned = text.curves
    assert first.colour == second.colour and pretraining.colour == tuned.colour and pretraining.dashed
    assert len({first.colour, tuned.colour, lstm.curves[0].colour}) == 3
    assert masked.curves[0].colour == lstm.curves[0].colour
    assert "Adam at 0.1," in first.recipe and "Adam at 0.01," in tuned.recipe
    assert [(line.points, line.mark) for line in text.charts[1].lines] == [([(2, 20), (3, 10)], (2, 20))] * 4


def test_a_captioner_has_one_colour_in_its_curve_and_in_the_figure():
    plan = caption_plan(study_with(captioning={"similarity": 0.8}), [0.5])
    runs = {"av/student-s0.4": "S = 0.4", "av/student-s0.8": "S = 0.8", "av/teacher": "Baseline"}
    (panel,) = learning_curves([card_of("captioning", name) for name in runs], RunColours([]), plan)
    rows = [{"model": model, "repeat": 1, "epoch": 1, "latency": 1, "meteor": 1} for model in runs.values()]
    points, plan = Table(title="", columns=[], rows=rows, generated=False), SweepPlan(models=[], similarity=0.8)
    (chart, _), _ = training_charts(points, plan)
    colours = [line.colour for line in chart.lines]
    assert colours == [curve.colour for curve in panel.curves]
    assert colours[1:] == [METHODS["Proposed"], METHODS["Baseline"]] and colours[0] not in METHODS.values()


def test_axes_hold_their_values_and_long_lines_keep_their_peaks():
    generator = random.Random(1)
    for _ in range(200):
        values = [generator.uniform(-1, 9) * 10 ** generator.randint(-4, 4) for _ in range(generator.randint(1, 3))]
        axis = Axis.around(values)
        assert all(0 <= axis(value) <= 100 for value in values) and 2 <= len(axis.ticks) <= 7
        scores = [generator.uniform(0, 100) for _ in range(generator.randint(0, 2))]
        assert Axis.around([*scores, 100.00000000000001]).high == pytest.approx(100)
    points = thinned([(x, float(x == 4321)) for x in range(10_000)])
    assert len(points) <= 200 and (4321, 1) in points


def test_lines_are_moved_apart_only_where_they_coincide():
    crossing, joining = [(0, 0), (5, 50), (10, 100)], [(0, 0), (2, 50), (10, 50)]
    lines = [
        Line("", "", [(3, 50)], level=True),
        Line("", "", crossing),
        Line("", "", joining),
        Line("", "", [(7, 50)]),
    ]
    heights = [[round(y, 1) for _, y in line.points] for line in Chart("", "", lines).drawn]
    assert heights == [[50, 50], [0, 50, 100], [0, 48.7, 48.7], [51.3]]
    assert not Chart("", "", lines[:2]).moves_lines


def test_a_wide_table_is_set_in_parts_that_lose_no_cell(folder):
    table = build_table(folder, "mad-pretraining")

    def held(part):
        keys = [column.key for column in part.columns if not column.label]
        return [
            (row["model"], row["pretraining"], key) for row in part.rows for key in keys if row.get(key) is not None
        ]

    assert len(parts(table)) == 3 and all(len(part.columns) <= 13 for part in parts(table))
    assert sorted(cell for part in parts(table) for cell in held(part)) == sorted(held(table))


def test_the_rule_graph_flows_downwards_without_overlaps(tmp_path):
    generator = random.Random(2)
    for _ in range(10):  # jobs form no loop, but their rules do
        jobs = [
            (f"rule_{'x' * generator.randrange(12)}", str(n), *map(str, generator.sample(range(n), min(n, 2))))
            for n in range(25)
        ]
        record = record_of(tmp_path, *jobs)
        ordered = record.leading_to(record.makers)
        graph = draw_rules(record, ordered)
        boxes = {box.label.split()[0]: box for box in graph.boxes}
        assert boxes.keys() == {rule for rule, *_ in jobs}
        assert all(boxes[before].y < boxes[after].y for before, after in rule_edges(record, ordered).edges)
        assert all(box.width / 2 <= box.x <= graph.width - box.width / 2 for box in graph.boxes)
        assert all(a.y != b.y or abs(a.x - b.x) > (a.width + b.width) / 2 for a, b in combinations(graph.boxes, 2))
