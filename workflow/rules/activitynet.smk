"""ActivityNet Captions, or the user's own in its place: the events, the features of two streams, and the words."""

from vidgloss.experiments.captioning import ANNOTATION_FILES, CaptionRun
from vidgloss.experiments.recipes import captioner_recipe

CAPTIONING = study.captioning
ANNOTATIONS = [published("activitynet/captions.zip", name) for name in ANNOTATION_FILES.values()]
CAPTIONS = CAPTIONING.own_corpus or "activitynet"
EVENTS = f"{STUDY}/corpora/{CAPTIONS}"
STORES = {name: [f"{STUDY}/features/{CAPTIONS}-{name}"] * (name in CAPTIONING.streams) for name in ("video", "audio")}
USES_GLOVE = CAPTIONING.embeddings == "glove"

with plain_errors():
    # Of a student, so that a mistake anywhere in the recipe is reported before the DAG is built.
    CAPTION_WIDTH = captioner_recipe(study, CaptionRun("av", 1)).architecture.caption_width


if study.generated:

    rule generate_events:
        output:
            ANNOTATIONS,
            videos=directory(f"{INPUTS}/activitynet/videos"),
        params:
            seed=study.seed,
            revision=2,
        log:
            f"{LOGS}/generate_events.log",
        resources:
            **needs("generate_events"),
        shell:
            stage("demo_inputs generate_events", params="seed", output="videos")


rule list_activitynet_videos:
    input:
        annotations=ANNOTATIONS,
    output:
        wanted=f"{STUDY}/clips/activitynet-{{stream,video|audio}}/wanted.json",
    log:
        f"{LOGS}/list_activitynet_videos/{{stream}}.log",
    resources:
        **needs("list_activitynet_videos"),
    shell:
        stage("read_corpora list_activitynet_videos", input="annotations", output="wanted")


rule prepare_activitynet:
    input:
        **STORES,
        annotations=ANNOTATIONS,
    output:
        corpus=directory(f"{STUDY}/corpora/activitynet"),
    log:
        f"{LOGS}/prepare_activitynet.log",
    resources:
        **needs("prepare_activitynet"),
    shell:
        stage("read_corpora prepare_activitynet", input="annotations video audio", output="corpus")


if CAPTIONING.own_corpus:

    rule list_own_videos:
        input:
            wanted=f"{STUDY}/clips/{CAPTIONS}/wanted.json",
        output:
            wanted=f"{STUDY}/clips/{CAPTIONS}-{{stream,video|audio}}/wanted.json",
        localrule: True
        shell:
            "cp {input.wanted:q} {output.wanted:q}"

    rule keep_usable_events:
        input:
            nominal=f"{STUDY}/corpora/nominal/{CAPTIONS}",
            features=STORES["video"],
            audio=STORES["audio"],
        output:
            corpus=directory(EVENTS),
        params:
            setting="captioning.video",
        log:
            f"{LOGS}/keep_usable_events.log",
        resources:
            **needs("keep_usable_clips"),
        shell:
            stage("filter_corpora keep_usable_clips", input="nominal features audio", params="setting", output="corpus")


rule caption_vocabulary:
    input:
        corpus=EVENTS,
        glove=published("glove/glove.840B.300d.zip", "glove.840B.300d.txt") if USES_GLOVE else [],
    output:
        vocabulary=directory(f"{STUDY}/tokenizer/captions"),
    params:
        width=CAPTION_WIDTH if USES_GLOVE else [],
    log:
        f"{LOGS}/caption_vocabulary.log",
    resources:
        **needs("caption_vocabulary"),
    shell:
        stage("vocabularies caption_vocabulary", input="corpus glove", params="width", output="vocabulary")
