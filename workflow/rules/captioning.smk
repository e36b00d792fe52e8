"""The captioning study: teachers, students, and their captions at each latency, with scores."""

from dataclasses import replace

from vidgloss.catalog.metrics import metrics_of
from vidgloss.catalog.policies import DETECTOR, POLICIES
from vidgloss.experiments.captioning import RUN_PATTERN, policies_by_run


include: "activitynet.smk"
include: "pretrained_captioners.smk"


CAPTION_RUN = f"{STUDY}/captioning/{{caption_run}}"
RUN_POLICIES = policies_by_run(CAPTIONING)


wildcard_constraints:
    caption_run=RUN_PATTERN,


def of_run(choose):
    """An input or param that depends on a job's run."""
    return lambda wildcards: choose(CaptionRun.parse(wildcards.caption_run))


def events_of(run):
    if not set(run.streams) <= set(CAPTIONING.streams):
        sys.exit(f"Error: {cannot_build(str(run), 'a source for captioning.audio')}")
    return {"corpus": EVENTS, **{name: store * (name in run.streams) for name, store in STORES.items()}}


def policies_of(run):
    """A student that no table names can still be asked for."""
    return RUN_POLICIES.get(replace(run, repeat=1), [DETECTOR.name])


rule train_captioner:
    input:
        unpack(of_run(events_of)),
        vocabulary=f"{STUDY}/tokenizer/captions",
        teacher=of_run(lambda run: f"{STUDY}/captioning/{run.teacher}/model" if run.teacher else []),
    output:
        model=directory(f"{CAPTION_RUN}/model"),
    log:
        f"{LOGS}/train_captioner/{{caption_run}}.log",
    threads: gpu_threads(study.threads)
    params:
        run=of_run(str),
        recipe=of_run(lambda run: as_json(captioner_recipe(study, run))),
        seed=of_run(lambda run: study.seed + run.repeat - 1),
        from_teacher=of_run(lambda run: str(bool(run.teacher) and CAPTIONING.start_from_teacher)),
        revision=1,
    resources:
        **needs("train_captioner"),
    shell:
        stage(
            "train_captioner",
            input="corpus vocabulary video audio teacher",
            params="run recipe seed revision from_teacher",
            output="model",
        )


rule detect_ends:
    input:
        unpack(of_run(events_of)),
        model=f"{CAPTION_RUN}/model",
    output:
        probabilities=directory(f"{CAPTION_RUN}/probabilities"),
    log:
        f"{LOGS}/detect_ends/{{caption_run}}.log",
    threads: gpu_threads(study.threads)
    resources:
        **needs("detect_ends"),
    shell:
        stage("detect_ends", input="model corpus video audio", output="probabilities")


rule predict_captions:
    input:
        unpack(of_run(events_of)),
        model=f"{CAPTION_RUN}/model",
        probabilities=of_run(lambda run: f"{STUDY}/captioning/{run}/probabilities" if run.teacher else []),
    output:
        predictions=directory(f"{CAPTION_RUN}/predictions"),
    log:
        f"{LOGS}/predict_captions/{{caption_run}}.log",
    threads: gpu_threads(study.threads)
    params:
        policies=of_run(policies_of),
        revisions=of_run(lambda run: [POLICIES[name].revision for name in policies_of(run)]),
        latencies=CAPTIONING.latencies,
        curve=CAPTIONING.curve,
    resources:
        **needs("predict_captions"),
    shell:
        stage(
            "predict_captions",
            input="model corpus video audio probabilities",
            params="policies latencies curve",
            output="predictions",
        )


rule score_captions:
    input:
        corpus=EVENTS,
        predictions=[
            f"{STUDY}/captioning/{seed}/predictions" for run in RUN_POLICIES for seed in run.repeats(study.seeds)
        ]
        + [f"{STUDY}/captioning/pretrained/{name}/predictions" for name in CAPTIONING.pretrained],
    output:
        scores=directory(f"{STUDY}/captioning/scores"),
    log:
        f"{LOGS}/score_captions.log",
    threads: min(4, study.threads)  # a Java process for each
    params:
        revisions=fixed({name: metric.revision for name, metric in metrics_of("captioning").items()}),
    resources:
        **needs("score_captions"),
    shell:
        stage("score_captions", input="corpus predictions", output="scores")
