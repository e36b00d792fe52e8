"""OpenSubtitles, MAD and MSR-VTT, and the lexical richness of every corpus."""

from vidgloss.experiments.sources import OPENSUBTITLES_CHINESE, OPENSUBTITLES_ENGLISH


rule prepare_opensubtitles:
    input:
        english=published("opensubtitles/en-zh_cn.txt.zip", OPENSUBTITLES_ENGLISH),
        chinese=published("opensubtitles/en-zh_cn.txt.zip", OPENSUBTITLES_CHINESE),
    output:
        corpus=directory(f"{STUDY}/corpora/opensubtitles"),
    log:
        f"{LOGS}/prepare_opensubtitles.log",
    params:
        validation_share=study.opensubtitles.validation_share,
        seed=study.seed,
    shell:
        stage(
            "prepare_opensubtitles",
            "input.english",
            "input.chinese",
            "params.validation_share",
            "params.seed",
            "output.corpus",
        )
