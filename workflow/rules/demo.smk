"""A generated study's stand-ins for the translation data sets."""

from vidgloss.experiments.sources import MAD_ANNOTATIONS, MSRVTT_NAMES, OPENSUBTITLES_CHINESE, OPENSUBTITLES_ENGLISH

if study.generated:

    rule generate_vatex:
        output:
            training=f"{INPUTS}/vatex/vatex_training_v1.0.json",
            validation=f"{INPUTS}/vatex/vatex_validation_v1.0.json",
            clips=directory(f"{INPUTS}/vatex/clips"),
        log:
            f"{LOGS}/generate_vatex.log",
        params:
            seed=study.seed,
        resources:
            **needs("generate_vatex"),
        shell:
            stage("demo_inputs generate_vatex", params="seed", output="training validation clips")

    rule generate_pretraining:
        input:
            weights=f"{STUDY}/weights/clip-b32.txt",
        output:
            mad=f"{INPUTS}/mad/{MAD_ANNOTATIONS}",
            features=f"{INPUTS}/mad/CLIP_B32_frames_features_5fps.h5",
            translations=f"{INPUTS}/mad/translations.tsv",
            english=f"{INPUTS}/opensubtitles/{OPENSUBTITLES_ENGLISH}",
            chinese=f"{INPUTS}/opensubtitles/{OPENSUBTITLES_CHINESE}",
            msrvtt=f"{INPUTS}/msrvtt/{MSRVTT_NAMES[0]}",
        log:
            f"{LOGS}/generate_pretraining.log",
        params:
            encoder="clip-b32",
            seed=study.seed,
        resources:
            **needs("generate_pretraining"),
        shell:
            stage(
                "demo_inputs generate_pretraining",
                params="encoder seed",
                output="mad features translations english chinese msrvtt",
            )
