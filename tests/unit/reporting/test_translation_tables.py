import numpy as np
import pytest
import sacrebleu
from made_up_study import SEGMENTS, build_table, comet_scores, study_with, translations, write_runs, write_vatex
from scipy import stats

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import write_metadata
from vidgloss.artifacts.tables import load_table
from vidgloss.errors import UserError
from vidgloss.experiments.comparisons import compare_runs
from vidgloss.reporting.publish import publish_plan
from vidgloss.runs import Run

OFF = {"enabled": False}
CONFORMER = {"models": ["conformer"]}


def bleu(name):
    references = [[segment["zh"] for segment in SEGMENTS]]
    return sacrebleu.corpus_bleu(translations(Run.parse(f"en-zh/{name}")), references, tokenize="zh").score


def by_clip(name):
    return np.reshape(comet_scores(Run.parse(f"en-zh/{name}")), (-1, 3)).mean(axis=1)


def test_mad_pretraining_has_sacrebleus_scores_and_scipys_test_of_comet_by_clip(tmp_path):
    table = build_table(tmp_path, "mad-pretraining")
    before, after = table.rows[-2:]
    scratch, pretrained = "conformer/none/vatex", "conformer/none/mad+vatex"
    assert len(table.rows) == 7
    assert before["bleu"].value == pytest.approx(bleu(scratch))
    assert after["delta_bleu"].value == pytest.approx(bleu(pretrained) - bleu(scratch))
    assert after["comet"].value == pytest.approx(by_clip(pretrained).mean())
    assert after["bleu"].interval[0] < bleu(pretrained) < after["bleu"].interval[1]
    assert after["p_t_test"] == pytest.approx(stats.ttest_rel(by_clip(pretrained), by_clip(scratch)).pvalue)
    assert (before["comet"].significant, after["comet"].significant, after["chrf"].significant) == (None, True, None)
    assert (after["paper_bleu"], after["paper_comet"].value, after["paper_comet"].significant) == (34.6, 0.759, True)
    assert "not the paper's" not in table.stamps["Recipe"]


def test_without_comet_the_mark_moves_to_chrf_and_the_table_says_so(tmp_path):
    table = build_table(tmp_path, "mad-pretraining", comet=OFF, translation=CONFORMER)
    assert table.rows[1]["chrf"].significant
    assert not any("comet" in column.key for column in table.filled_columns)
    assert "not computed" in table.stamps["COMET"]
    assert "sentence-level chrF" in table.notes[0]


def test_a_recipe_that_differs_even_in_pretraining_is_not_called_the_papers(tmp_path):
    translation = {**CONFORMER, "recipes": {"mad": {"training": {"batch_size": 64}}}}
    recipe = build_table(tmp_path, "mad-pretraining", translation=translation).stamps["Recipe"]
    assert "not the paper's (width 512, 6+6 layers, adam at 0.0001, batches of 64)" in recipe


def test_seeds_give_mean_and_spread(tmp_path):
    cell = build_table(tmp_path, "mad-pretraining", seeds=3, translation={"models": ["lstm"]}).rows[0]["bleu"]
    scores = [bleu(f"lstm/none/vatex{suffix}") for suffix in ("", ".seed2", ".seed3")]
    assert (cell.value, cell.spread) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert load_table(tmp_path / "tables/mad-pretraining.json")[1]["seeds"] == [1, 2, 3]


def test_masking_reports_the_realised_rate_in_a_ragged_grid(tmp_path):
    translation = {**CONFORMER, "masks": ["none", "end30"], "skip": ["*/end30/vatex"]}
    rows = build_table(tmp_path, "masking", translation=translation).rows
    assert [row["masked"] for row in rows] == [None, None, pytest.approx(30 / 110)]
    assert ["delta_bleu" in row for row in rows] == ["paper_delta_bleu" in row for row in rows] == [False, True, False]


def test_tukey_marks_only_the_pretraining_that_differs_from_all_others(tmp_path):
    rows = build_table(tmp_path, "text-pretraining", translation=CONFORMER).rows
    assert [(row["pretraining"], row["comet"].significant) for row in rows] == [
        ("MAD text", None),
        ("MAD with video", False),
        ("OpenSubtitles", True),
    ]


def test_video_reliance_finds_a_loss_and_survives_identical_translations(tmp_path):
    right, another, none = build_table(tmp_path, "video-reliance", translation={"models": ["lstm"]}).rows
    assert another["delta_bleu"].interval[1] < 0
    assert none["bleu"] == right["bleu"]
    assert (none["delta_bleu"].interval, none["p_t_test"], none["p_bootstrap"]) == ((0, 0), 1, 1)


def test_video_ablation_also_gives_the_papers_test_over_masks(tmp_path):
    masks = ["none", "end15", "random30"]
    (row,) = build_table(tmp_path, "video-ablation", translation={**CONFORMER, "masks": masks}).rows
    video, text = ([bleu(f"conformer/{mask}/{stage}+vatex") for mask in masks] for stage in ("mad", "mad-text"))
    assert row["delta_bleu"].value == pytest.approx(np.mean(video) - np.mean(text))
    assert row["p_bleu"] == pytest.approx(stats.ttest_rel(video, text).pvalue)
    (row,) = build_table(tmp_path, "video-ablation", translation={**CONFORMER, "masks": ["none"]}).rows
    assert (row["masks"], row["p_bleu"], row["delta_bleu"].significant) == (1, None, False)


def test_table_3_sets_video_against_text_the_encoders_against_each_other_and_all_against_the_lstm(tmp_path):
    lstm, text, text_mad, transformer, _, conformer, conformer_mad = build_table(tmp_path, "mad-pretraining").rows
    assert conformer["vs_text_bleu"].value == pytest.approx(bleu("conformer/none/vatex") - bleu("text/none/vatex"))
    assert lstm["vs_text_comet"].value == pytest.approx(-text["vs_lstm_comet"].value)
    assert not {"vs_text_comet", "vs_transformer_comet"} & text.keys()
    assert "vs_transformer_comet" not in transformer.keys() | lstm.keys()
    ours = by_clip("conformer/none/mad+vatex")
    for rival, run in {"text": "mad+vatex", "transformer": "mad+vatex", "lstm": "vatex"}.items():
        cell, theirs = conformer_mad[f"vs_{rival}_comet"], stats.ttest_rel(ours, by_clip(f"{rival}/none/{run}"))
        assert cell.interval == pytest.approx(theirs.confidence_interval(), abs=0.005)
        assert conformer_mad[f"p_vs_{rival}"] == pytest.approx(theirs.pvalue, abs=0.02)
        assert cell.significant == (theirs.pvalue < 0.05)
    assert text_mad["vs_lstm_comet"].significant


def test_cut_translations_are_counted_in_a_column_that_shows_only_if_there_are_any(tmp_path):
    settings = {"translation": {**CONFORMER, "masks": ["none"]}, "seeds": 2}
    assert "cut" not in [column.key for column in build_table(tmp_path, "mad-pretraining", **settings).filled_columns]
    for path in tmp_path.glob("translation/en-zh/conformer/none/mad+vatex*/scores/test.json"):
        path.write_text(path.read_text().replace('"cut": 0', '"cut": 2'))
    assert [row["cut"] for row in build_table(tmp_path, "mad-pretraining", **settings).rows] == [0, 4]
    assert [row["cut"] for row in build_table(tmp_path, "video-ablation", **settings).rows] == [4]
    assert "Cut counts" in (tmp_path / "tables/video-ablation.md").read_text()


def test_any_runs_can_be_compared_but_only_on_the_same_segments(tmp_path):
    study, runs = study_with(), [Run.parse(f"en-zh/{model}/none/vatex") for model in ("text", "lstm")]
    plan = compare_runs(study, "Mine", [runs], ["Model"])
    write_runs(tmp_path, study, plan)
    publish_plan(path := tmp_path / "tables/comparison.json", plan, generated=False)
    gain = load_table(path)[0].rows[1]["delta_bleu"].value
    assert gain == pytest.approx(bleu("lstm/none/vatex") - bleu("text/none/vatex"))
    scores = tmp_path / "translation/en-zh/lstm/none/vatex/scores/test.json"
    scores.write_text(scores.read_text().replace("clip0/0", "another"))
    with pytest.raises(UserError, match="different segments"):
        publish_plan(path, plan, generated=False)


def test_hyperparameters_are_those_recorded(tmp_path):
    table = build_table(tmp_path, "hyperparameters", translation={"recipes": {"text": {"architecture": {"heads": 2}}}})
    rows = {row.pop("hyperparameter"): row for row in table.rows}
    assert rows["Attention heads"] == {"lstm": None, "text": 2, "transformer": 8, "conformer": 8, "paper_value": 8}
    assert [rows["Video layers"][model] for model in ("text", "conformer")] == [None, 6]


def test_runtimes_add_pretraining_to_fine_tuning(tmp_path):
    lstm, text = build_table(tmp_path, "runtimes", translation={"models": ["lstm", "text"]}).rows
    assert [text[key].value for key in ("scratch_hours", "pretrained_hours", "tokens_per_second")] == [1, 1.5, 500]
    assert (text["device"], text["paper_tokens_per_second"], lstm["pretrained_hours"]) == ("abacus", 603, None)


def test_dataset_sizes_count_nominal_used_and_dropped(tmp_path):
    write_vatex(tmp_path / "corpora/nominal/vatex")
    write_vatex(tmp_path / "corpora/vatex", dropped=3)
    for path, rows in (("nominal/mad", SEGMENTS), ("mad", SEGMENTS[:9])):
        with write_corpus(tmp_path / "corpora" / path, "mad", ["en"], ["train"]) as corpus:
            corpus.add("train", rows)
            corpus.details["filter"] = {"share_kept": 0.25}
    table = build_table(tmp_path, "dataset-sizes", opensubtitles=OFF)
    keys = ("corpus", "nominal_clips", "nominal_texts", "used_clips", "used_texts", "paper_texts")
    assert [[row[key] for key in keys] for row in table.rows if row["split"] == "train"] == [
        ["MAD", 12, 36, 3, 9, 183_130],
        ["VATEX", 12, 36, 11, 33, 129_955],
    ]
    assert all(words in " ".join(table.notes) for words in ("3 (video is private)", "kept 25.0%", "68.9%"))


def test_lexical_richness_shows_both_orders(tmp_path):
    measured = {"words": 500, "file_order": {"mtld": 30.5, "msttr": 0.5}, "shuffled": {"mtld": 60.5, "msttr": 0.6}}
    write_metadata(tmp_path / "richness/vatex.json", "lexical richness", 1, measured)
    (row,) = build_table(tmp_path, "lexical-richness", mad=OFF, opensubtitles=OFF, msrvtt=OFF).rows
    assert (row["mtld"], row["shuffled_mtld"], row["paper_mtld"]) == (30.5, 60.5, 32.724)
