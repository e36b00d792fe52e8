"""VATEX: its captions as a corpus with seeded splits, and its clips as features."""

include: "held_out.smk"


VATEX_FILES = {
    "training": published("vatex/vatex_training_v1.0.json") if study.vatex.splits == "official" else [],
    "validation": published("vatex/vatex_validation_v1.0.json"),
}


rule prepare_vatex:
    input:
        **VATEX_FILES,
    output:
        corpus=directory(f"{STUDY}/corpora/nominal/vatex"),
    params:
        held_out_share=study.vatex.held_out_share,
        seed=study.seed,
    log:
        f"{LOGS}/prepare_vatex.log",
    resources:
        **needs("prepare_vatex"),
    shell:
        stage("read_corpora prepare_vatex", input="training validation", params="held_out_share seed", output="corpus")


rule list_vatex_clips:
    input:
        **VATEX_FILES,
    output:
        wanted=f"{STUDY}/clips/vatex/wanted.json",
    log:
        f"{LOGS}/list_vatex_clips.log",
    resources:
        **needs("list_vatex_clips"),
    shell:
        stage("read_corpora list_vatex_clips", input="training validation", output="wanted")


include: "video_features.smk"


rule keep_usable_vatex:
    input:
        **held_out_inputs("vatex"),
        nominal=f"{STUDY}/corpora/nominal/vatex",
        features=f"{STUDY}/features/vatex" if study.vatex.video.source != "none" else [],
    output:
        corpus=directory(f"{STUDY}/corpora/vatex"),
    log:
        f"{LOGS}/keep_usable_vatex.log",
    resources:
        **needs("keep_usable_clips"),
    shell:
        stage(
            "filter_corpora keep_usable_clips", input="nominal features followed_by marks later_marks", output="corpus"
        )
