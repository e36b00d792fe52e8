import os

import pytest
from made_up_study import study_with

from vidgloss.errors import UserError
from vidgloss.experiments.grid import check_skip_patterns
from vidgloss.experiments.own import files_state, require_own_files
from vidgloss.experiments.tables import TABLES, plan_tables

VIDEO = {"source": "features", "path": "features", "encoder": "clip-b32"}
TEXT, FILMED = {"file": "a.csv"}, {"file": "a.csv", "video": VIDEO}


def own(corpora, pair="en-pt_BR", **translation):
    translation = {"corpus": next(iter(corpora)), "pair": pair, "masks": ["end30"], **translation}
    return study_with(corpora=corpora, translation=translation)


def built(study):
    plans, obstacles = plan_tables(study)
    return {name: plan for name, plan in plans.items() if not obstacles[name] and not TABLES[name].captions}


def test_every_run_is_compared_with_the_first_under_its_mask():
    plans = built(own({"talks": FILMED}, masks=["none", "end30"]))
    assert list(plans) == ["dataset-sizes", "hyperparameters", "runtimes", "video-reliance", "comparison"]
    assert [[entry.name for entry in group] for group in plans["comparison"].groups] == [
        [f"en-pt_BR/{model}/{mask}/talks" for model in ("lstm", "text", "transformer", "conformer")]
        for mask in ("none", "end30")
    ]
    assert not any(name in path for plan in plans.values() for path in plan.inputs() for name in ("mad", "vatex"))
    assert "video-reliance" not in built(own({"talks": TEXT}))


def test_a_video_model_meets_the_text_model_that_had_the_same_mask_and_data():
    study = own({"talks": FILMED, "films": FILMED}, models=["conformer", "text"], pretraining=["films", "films-text"])
    rivals = [entry.rivals.get("text") for entry in built(study)["comparison"].entries]
    assert rivals == ["en-pt_BR/text/end30/talks", *["en-pt_BR/text/end30/films+talks"] * 2, None, None]
    assert not any(entry.rivals for entry in built(own({"talks": FILMED}, models=["lstm"]))["comparison"].entries)


def test_text_pretraining_is_shared_and_video_pretraining_is_not():
    corpora = {"talks": FILMED, "books": TEXT, "films": FILMED}
    pretraining = ["books", "films", "films-text", "opensubtitles"]
    plan = built(own(corpora, "zh-en", models=["conformer"], pretraining=pretraining))["comparison"]
    assert {entry.labels[-1]: str(run.parent) for entry, run in zip(plan.entries, plan.runs, strict=True)} == {
        "No pretraining": "None",
        "books text": "zh-en/text/end30/books",
        "films": "zh-en/conformer/end30/films",
        "films text": "zh-en/text/end30/films",
        "OpenSubtitles": "zh-en/text/none/opensubtitles",
    }


def test_no_papers_figure_stands_beside_vatex_after_own_pretraining():
    plans = built(own({"books": TEXT}, "en-zh", corpus="vatex", pretraining=["books", "mad"], masks=["none"]))
    assert "en-zh/text/none/mad+vatex" in map(str, plans["comparison"].runs)
    assert not any(plan.source or entry.paper for plan in plans.values() for entry in plan.entries)


def test_skip_patterns_know_own_runs():
    check_skip_patterns(own({"talks": FILMED, "books": TEXT}, pretraining=["books"], skip=["*/books-text+talks"]))
    with pytest.raises(UserError, match="such as en-pt_BR/lstm/end30/talks"):
        check_skip_patterns(own({"talks": FILMED}, skip=["*/vatex"]))


@pytest.mark.parametrize(
    ("corpora", "translation", "message"),
    [
        ({"talks": TEXT}, {"corpus": "talk"}, "translation.corpus: Unknown corpus 'talk'. Did you mean 'talks'"),
        ({"talks": TEXT, "books": TEXT}, {}, "corpora.books is unused"),
        ({"talks": TEXT}, {"pretraining": ["mad"]}, "mad is English and Chinese, and translation.pair is en-pt_BR"),
        ({"talks": TEXT}, {"pretraining": ["talks"]}, "takes other corpora"),
        ({"talks": TEXT}, {"pair": "en-id"}, "For Indonesian write id_ID"),
        ({"talks": TEXT}, {"pair": "en-pt-BR"}, "pt_BR"),
        ({"talks": TEXT}, {"pair": "en-en"}, "en_masked-en"),
        ({"talks": TEXT}, {"models": ["conformer"]}, "without video, only a text model can"),
        ({"mad": TEXT}, {}, "another use for 'mad'"),
        ({"a+b": TEXT}, {}, "only letters"),
        ({"talks": {"test": "a.csv"}}, {}, "corpora.talks: give either `file`, or `train`"),
        ({"talks": {"file": ["a.en", "a.pt"]}}, {}, "corpora.talks.file: .*what each parallel file holds"),
        ({"talks": {"file": {"en": "a", "pt": "b"}}}, {}, "corpora.talks.file must say where 'pt_BR' is"),
        ({"talks": {**TEXT, "columns": {"vidoe": "v"}}}, {}, "Did you mean 'video'"),
        ({"talks": {**TEXT, "columns": {"en": 0}}}, {}, "positions count from 1"),
        ({"talks": {**TEXT, "columns": {"en": 1, "pt_BR": "pt"}}}, {}, "mixes names and positions"),
        ({"talks": {**FILMED, "columns": {"en": 1, "pt_BR": 2}}}, {}, "columns must say where 'video' is"),
        ({"talks": {**TEXT, "video": {**VIDEO, "encoder": "resnet"}}}, {}, "need seconds_per_row"),
    ],
)
def test_a_mistake_names_its_setting(corpora, translation, message):
    with pytest.raises(UserError, match=message):
        plan_tables(own(corpora, **translation))


@pytest.mark.parametrize("no", ["no", False, "False", "false"])
def test_the_command_line_may_mangle_columns(no):
    study = own({"talks": {**TEXT, "columns": {no: "2", "en": "1", "split": "null"}}}, "en-no")
    assert study.layout("talks").columns == {"en": 1, "no": 2}
    assert own({"talks": {**TEXT, "columns": {no: no}}}, "en-no").layout("talks").columns == {"en": "en", "no": "no"}


@pytest.mark.parametrize(
    ("corpus", "header", "message"),
    [
        ({"file": "data/talk.csv"}, "", r"file: there is no file .*talk.csv. Did you mean 'talks.csv' for 'talk.csv'"),
        ({"file": "Data/talks.csv"}, "", "Did you mean 'data' for 'Data'"),
        ({"file": "data"}, "", "It is a folder"),
        ({"video": {**VIDEO, "path": "dat"}}, "", "video.path: there is no file or folder .*Did you mean 'data'"),
        ({"columns": {"de": "Germn"}}, "en,German", "talks.csv .*Line 1 has no column 'Germn'.*nearest is 'German'"),
        ({}, "Title\nen;de;EN", r"talks.csv, line 2 has two columns named 'en' \(columns 1 and 3\)"),
        (
            {"video": {**VIDEO, "path": "data"}},
            "en,de,video,start_time,end_time",
            "line 1: 'start_time' and 'end_time'",
        ),
        ({"video": {**VIDEO, "path": "data"}}, "en,de,video,start,ned", "line 1: it has only the start"),
    ],
)
def test_a_mistake_in_a_path_or_header_is_found_before_any_job(tmp_path, monkeypatch, corpus, header, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/talks.csv").write_text(header)
    with pytest.raises(UserError, match=f"^corpora.talks.*{message}"):
        require_own_files(own({"talks": {"file": "data/talks.csv", **corpus}}, "en-de"))


@pytest.mark.parametrize(("name", "line"), [("a.tsv", 'en\tde\n"a"\tb\n'), ("a.jsonl", '{"en": "a", "de": "b"}\n')])
def test_only_the_head_is_read_before_the_jobs(tmp_path, name, line):
    (tmp_path / name).write_bytes(line.encode() * 5000 + b"\xff")
    require_own_files(own({"talks": {"file": tmp_path / name}}, "en-de"))
    (tmp_path / name).write_bytes(line.encode() + b"\xff")
    with pytest.raises(UserError, match="not UTF-8"):
        require_own_files(own({"talks": {"file": tmp_path / name}}, "en-de"))


def test_a_files_content_decides_what_reruns(tmp_path):
    corpus = own({"talks": {"file": tmp_path / "a.csv"}}).corpora["talks"]
    states = [files_state(corpus)]
    for text, date in [("one", 5), ("one", 9), ("two", 5)]:
        (tmp_path / "a.csv").write_text(text)
        os.utime(tmp_path / "a.csv", (date, date))
        states.append(files_state(corpus))
    assert states[1] == states[2] and len(set(states)) == 3
