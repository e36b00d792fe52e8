import base64
import hashlib
import io
import random
import re
from itertools import combinations

import numpy as np
import pytest
from made_up_study import SEGMENTS, build_table, plan_of, study_with, translations, write_vatex
from pages import example_lists, parse_page, rows_of, text_of, with_class
from PIL import Image
from sacrebleu import sentence_chrf
from sample_videos import number_on, numbered_video

from vidgloss.artifacts.caption_scores import CaptionScores, write_caption_scores
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.model import ModelCard
from vidgloss.artifacts.predictions import read_predictions, write_predictions
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import caption_plan, system_name, targets_of
from vidgloss.experiments.jobs import Job, JobRecord
from vidgloss.media.decoding import Source
from vidgloss.media.listings import write_whereabouts
from vidgloss.reporting.report import translation_examples
from vidgloss.reporting.report.charts import Axis, Chart, Line
from vidgloss.reporting.report.curves import learning_curves
from vidgloss.reporting.report.examples import Clip
from vidgloss.reporting.report.page import render_report
from vidgloss.reporting.report.rule_graph import draw_rules, rule_edges
from vidgloss.reporting.report.thumbnails import GAP, thumbnails
from vidgloss.runs import Run

STUDY = "results/made-up"
MARKUP = """</td><script>alert(1)</script><img src="//x" onerror='a'> &amp; {{ 7 * 7 }}"""
SMALL = {"comet": {"enabled": False}, "translation": {"models": ["text", "conformer"], "masks": ["none", "end30"]}}


def record_of(folder, *jobs, generated=False):
    """`jobs` are (rule, output, *inputs), with paths in the study's folder."""
    paths = [(rule, [f"{STUDY}/{name}" for name in names]) for rule, *names in jobs]
    record = JobRecord(folder, STUDY, generated, "", {}, [Job(rule, names[:1], names[1:]) for rule, names in paths])
    record.store(whole_study=True)
    return record


def page_of(folder, *tables, **settings):
    jobs = [("prepare", "corpora/nominal/vatex"), ("filter", "corpora/vatex", "corpora/nominal/vatex")]
    for name in tables:
        build_table(folder, name, **settings)
        jobs.append(("table", f"tables/{name}.md", "corpora/vatex", "corpora/mad", *plan_of(name, **settings).inputs()))
    record_of(folder, *jobs, generated=settings.get("generated", False))
    return render_report(folder, [f"{STUDY}/tables/{name}.md" for name in tables], None)


@pytest.fixture
def folder(tmp_path):
    write_vatex(tmp_path / STUDY / "corpora/nominal/vatex")
    write_vatex(tmp_path / STUDY / "corpora/vatex", dropped=9)
    return tmp_path / STUDY


def test_tables_stand_beside_the_papers_figures_and_drops_are_counted(folder):
    root = parse_page(page_of(folder, "mad-pretraining", **SMALL))
    (table,) = root.findall(".//article[@id='table-mad-pretraining']")
    markdown = (folder / "tables/mad-pretraining.md").read_text().replace("\\", "").splitlines()
    expected = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown if line.startswith("| ")]
    assert rows_of(table) == [expected[0], *expected[2:]]
    assert "Paper's BLEU" in map(text_of, with_class(table, "paper"))
    assert [[text_of(cell) for cell in row] for row in with_class(root, "dropped")] == [
        ["Dropped", "video is private", "9", "11.5%", ""]
    ]
    assert "enerated" not in text_of(root.find("body"))


def test_generated_data_is_named_and_the_policy_admits_the_script(folder):
    root = parse_page(page_of(folder, "hyperparameters", **SMALL, generated=True))
    assert "generated stand-ins" in text_of(root.find("body/header"))
    assert not with_class(root, "view")
    script = base64.b64encode(hashlib.sha256(root.find("body/script").text.encode()).digest()).decode()
    assert f"'sha256-{script}'" in root.find("head/meta[@http-equiv]").get("content")


def test_wins_and_losses_are_the_extremes_of_sacrebleus_sentence_chrf(folder):
    lists = example_lists(
        parse_page(page_of(folder, "masking", **SMALL)), "Conformer · End 30%: MAD with video against"
    )
    before, after = (translations(Run.parse(f"en-zh/conformer/end30/{stages}")) for stages in ("vatex", "mad+vatex"))
    gains = {
        row["id"]: sentence_chrf(new, [row["zh"]]).score - sentence_chrf(old, [row["zh"]]).score
        for row, old, new in zip(SEGMENTS, before, after, strict=True)
    }
    for name, sign in (("Largest wins", 1), ("Largest losses", -1)):
        ids = [text_of(example.find("h4/span")) for example in lists[name]]
        assert [sign * gains[row_id] for row_id in ids] == pytest.approx(
            sorted(sign * g for g in gains.values())[:-7:-1]
        )
    place = list(gains).index(ids[0])
    assert [row[:2] for row in rows_of(lists["Largest losses"][0])] == [
        ["Source", SEGMENTS[place]["en"]],
        ["Reference", SEGMENTS[place]["zh"]],
        ["No pretraining", before[place]],
        ["MAD with video", after[place]],
    ]


def test_markup_stays_text_and_neither_mad_nor_leftovers_are_shown(folder):
    page_of(folder, "mad-pretraining", "masking", **SMALL)
    with write_corpus(folder / "corpora/mad", "mad", ["en", "zh"], ["train", "test"]) as mad:
        for split in ("train", "test"):
            mad.add(split, [{"id": "SECRET", "en": "SECRET", "zh": "SECRET"}])
        mad.drop(["SECRET"], MARKUP)
    path = folder / "translation/en-zh/text/none/vatex/predictions/test.jsonl"
    details = {"mask_rate": 0}
    write_predictions(path, [{**row, "text": MARKUP} for row in read_predictions(path)], details)
    html = page_of(folder, "mad-pretraining", **SMALL)
    root = parse_page(html)
    assert ["Text only · No pretraining", MARKUP] in [row[:2] for row in rows_of(example_lists(root, "All")["Best"][0])]
    assert MARKUP in [text_of(row[1]) for row in with_class(root, "dropped")]
    assert not re.search("SECRET|masking|End 30|end30", html)


def test_a_lone_text_model_shows_its_best_and_worst(folder):
    off = {"enabled": False}
    html = page_of(folder, "mad-pretraining", mad=off, comet=off, translation={"models": ["text"]})
    lists = example_lists(parse_page(html), "All systems: vatex · en-zh · Text only")
    best, worst = ([float(rows_of(example)[-1][-1]) for example in lists[name]] for name in ("Best", "Worst"))
    assert list(lists) == ["At random", "Best", "Worst"]
    assert best + worst[::-1] == sorted(best + worst, reverse=True)


def test_an_unquotable_corpus_gives_no_examples(folder, monkeypatch):
    monkeypatch.setattr(translation_examples, "UNQUOTABLE", ("vatex",))
    assert not with_class(parse_page(page_of(folder, "mad-pretraining", **SMALL)), "example")


def test_many_comparisons_share_a_bounded_number_of_examples(folder, monkeypatch):
    monkeypatch.setattr(translation_examples, "MAX_EXAMPLES", 40)
    root = parse_page(page_of(folder, "masking", "video-reliance", **SMALL))
    assert len(example_lists(root, "Another clip against Right clip")["Largest losses"]) == 2
    assert example_lists(root, "No clip against Right clip") == {"Largest wins": [], "Largest losses": []}


def test_results_that_the_record_does_not_know_are_refused(folder):
    with pytest.raises(UserError, match="without --no-hooks"):
        render_report(folder, [f"{STUDY}/tables/masking.md"], None)


def test_captions_show_their_waits_and_the_detectors_probabilities(folder):
    events = [
        {"id": f"e{n}", "media_id": f"v{n // 2}", "start": 10.0, "end": 14.0, "en": "a dog runs"} for n in range(4)
    ]
    with write_corpus(folder / "corpora/events", "events", ["en"], ["test"]) as corpus:
        corpus.add("test", events)
    plan = caption_plan(study_with(), [0.5])
    for method in (method for method in plan.methods if method.run):
        (target,), detects = targets_of(method.policy, [0.5]), method.policy == "detector"
        texts = ["a cat", "a cat", "a cat", "a dog runs" if detects else MARKUP]
        rows = [
            {**event, "text": text, "emitted": 12.0 + (not detects)} for event, text in zip(events, texts, strict=True)
        ]
        run = folder / f"captioning/{method.run}"
        write_predictions(run / f"predictions/{system_name(method.policy, target)}.jsonl", rows, {"threshold": 0.5})
        polls = [{"id": event["id"], "times": [11, 12, 14], "probabilities": [0, 0.75, 1]} for event in events]
        write_predictions(run / "probabilities/test.jsonl", polls, {})
        by_video = {"meteor": [5, 30 if detects else 10]}
        scores = CaptionScores(means={}, signature="", details={}, overruns=0, videos=["v0", "v1"], by_video=by_video)
        write_caption_scores(folder / "captioning/scores" / method.scores(target, 1)[0], scores)
    (folder / "figure.png").write_bytes(b"picture")
    record_of(folder, ("score", "captioning/scores", "corpora/events"), ("draw", "figure.png", "captioning/scores"))

    root = parse_page(render_report(folder, [f"{STUDY}/figure.png"], plan))
    assert root.find(".//figure/img").get("src").endswith(base64.b64encode(b"picture").decode())
    lists = example_lists(root, "At 50% latency: Proposed against Naive method")
    assert [len(examples) for examples in lists.values()] == [1, 0, 4]
    (win,) = lists["Largest wins"]
    assert [text_of(part) for part in win.find("h4")] == ["e3, 10.0 to 14.0 s", "+20.0 METEOR on its video"]
    compared = [[text_of(cell) for cell in row][:3] for row in with_class(win, "compared")]
    assert compared == [["Naive method", MARKUP, "after 3.0 s"], ["Proposed", "a dog runs", "after 2.0 s"]]
    (x0, y0), (x1, y1), (x2, y2) = np.array(
        [p.split(",") for p in win.find(".//polyline").get("points").split()], float
    )
    assert ((x1 - x0) / (x2 - x0), (y1 - y0) / (y2 - y0)) == pytest.approx((1 / 3, 0.75), abs=0.01)
    assert [float(win.find(".//circle").get(name)) for name in ("cx", "cy")] == [x1, y1]


def test_thumbnails_are_frames_of_the_clips_own_span(folder, caplog):
    video = numbered_video(folder.parents[1] / "my videos/a.mp4", 12)
    places = {
        "a": Source("a", video.relative_to(folder.parents[1]), 2, 11),
        "gone": Source("gone", video.with_stem("b")),
    }
    write_whereabouts(folder / "clips/own/found.json", places)
    record = record_of(folder, ("find", "clips/own/found.json"), ("keep", "corpora/own", "clips/own/found.json"))
    clips = [Clip(f"{STUDY}/corpora/own", name, 1, 7) for name in ("a", "gone", "unknown")]
    strips = thumbnails(record, clips, threads=1)
    assert list(strips) == clips[:1]
    assert "1 clips have no thumbnail" in caplog.text
    strip = np.pad(np.array(Image.open(io.BytesIO(strips[clips[0]]))), [(0, 0), (0, GAP), (0, 0)])
    assert [number_on(frame[:, :-GAP]) / 25 for frame in np.split(strip, 3, axis=1)] == [4, 6, 8]


def test_a_curve_marks_the_epoch_that_was_kept_and_seeds_share_a_colour():
    history = [{"epoch": 1, "loss": 3}, {"epoch": 2, "loss": 2, "chrf": 20}, {"epoch": 3, "loss": 1, "chrf": 10}]
    training = {"seconds": 1, "epochs": 3, "best_epoch": 2, "steps": 3, "device": "", "history": history}
    fields = {"task": "translation", "recipe": {}, "features": {}, "parent": None, "seed": 1, "parameters": 1}
    names = ["a-b/text/none/x", "a-b/text/none/x.seed2", "a-b/text/none/y+x", "a-b/lstm/none/y+x"]
    lstm, text = learning_curves(ModelCard(name=name, training=training, **fields) for name in names)
    assert (lstm.legend, text.legend) == ({"y+x": 0}, {"x": 1, "y+x": 0})
    assert [(line.points, line.mark) for line in text.charts[1].lines] == [([(2, 20), (3, 10)], (2, 20))] * 3


def test_axes_hold_their_values_and_long_lines_keep_their_peaks():
    generator = random.Random(1)
    for _ in range(200):
        values = [generator.uniform(-1, 9) * 10 ** generator.randint(-4, 4) for _ in range(generator.randint(1, 3))]
        axis = Axis.around(values, 0, 100)
        assert all(0 <= axis(value) <= 100 for value in values) and 2 <= len(axis.ticks) <= 7
    chart = Chart("", "", [Line("", 0, [(x, float(x == 4321)) for x in range(10_000)])])
    points = chart.path(chart.lines[0]).split()
    assert len(points) <= 200 and f"{chart.x(4321):g},{chart.y(1):g}" in points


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
