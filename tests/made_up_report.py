"""The report of a made-up study."""

from made_up_study import SEGMENTS, build_table, plan_of, study_with, write_vatex

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions, write_predictions
from vidgloss.engine.jobs import Job, JobRecord
from vidgloss.experiments.captioning import caption_plan, system_name, targets_of
from vidgloss.reporting.report.page import render_report

STUDY = "results/made-up"
MARKUP = """</td></script><script>alert(1)</script><img src="x" onerror='a'> &amp; {{ 7 * 7 }}"""
SMALL = {"comet": {"enabled": False}, "translation": {"models": ["text", "conformer"], "masks": ["none", "end30"]}}


def study_folder(root):
    write_vatex(root / STUDY / "corpora/nominal/vatex")
    write_vatex(root / STUDY / "corpora/vatex", dropped=9)
    return root / STUDY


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


def change_predictions(folder, run, condition, change):
    """`change` gives a row's new fields, from its place in SEGMENTS."""
    path = folder / f"translation/{run}/predictions/{condition}.jsonl"
    rows = read_predictions(path, [segment["id"] for segment in SEGMENTS])
    write_predictions(path, [row | change(place) for place, row in enumerate(rows)], prediction_details(path))


def caption_page(folder):
    """Four events of 4 s. The detectors speak after 2 s, and get the last event right. The others wait 3 s."""
    events = [
        {"id": f"e{n}", "media_id": f"v{n // 2}", "start": 10.0, "end": 14.0, "en": "A dog runs."} for n in range(4)
    ]
    with write_corpus(folder / "corpora/events", "events", ["en"], ["test"]) as corpus:
        corpus.add("test", events)
    plan = caption_plan(study_with(), [0.5])
    for method in (method for method in plan.methods if method.run):
        (target,), detects = targets_of(method.policy, [0.5]), method.policy == "detector"
        texts = ["a cat", "a cat", "a cat", "a dog runs" if detects else "a cat runs"]
        rows = [
            {**event, "text": text, "emitted": 12.0 + (not detects)} for event, text in zip(events, texts, strict=True)
        ]
        run = folder / f"captioning/{method.run}"
        write_predictions(run / f"predictions/{system_name(method.policy, target)}.jsonl", rows, {"threshold": 0.5})
        polls = [{"id": event["id"], "times": [11, 12, 14], "probabilities": [0, 0.75, 1]} for event in events]
        write_predictions(run / "probabilities/test.jsonl", polls, {})
    build_table(folder, "hyperparameters", **SMALL)
    jobs = ("score", "captioning/scores", "corpora/events"), ("table", "tables/hyperparameters.md", "captioning/scores")
    record_of(folder, *jobs)
    return render_report(folder, [f"{STUDY}/tables/hyperparameters.md"], plan)
