"""Published image-text models in the captioning study: their drafts at every poll, and each policy's choice of them."""

from types import SimpleNamespace

from vidgloss.artifacts.published import HUB
from vidgloss.experiments.captioning import pretrained_policies
from vidgloss.experiments.folders import fingerprint

PRETRAINED_RUN = f"{STUDY}/captioning/pretrained/{{pretrained}}"


wildcard_constraints:
    pretrained="|".join(CAPTIONING.pretrained) or "(?!)",


def of_pretrained(choose):
    return lambda wildcards: choose(CAPTIONING.pretrained[wildcards.pretrained])


def model_files(own):
    """Changes when a model in a folder does."""
    return fingerprint(Path(own.model.removeprefix(HUB)).expanduser(), suffixes=("",))


rule fetch_captioner:
    output:
        receipt=f"{PRETRAINED_RUN}/fetched.txt",
    params:
        model=of_pretrained(lambda own: own.model),
        files=of_pretrained(model_files),
    log:
        f"{LOGS}/fetch_captioner/{{pretrained}}.log",
    localrule: True
    resources:
        **needs("fetch_captioner"),
    shell:
        stage("pretrained_captions fetch_captioner", params="model", output="receipt")


rule draft_captions:
    input:
        receipt=f"{PRETRAINED_RUN}/fetched.txt",
        corpus=EVENTS,
        videos=lambda wildcards: located_videos(SimpleNamespace(video_set=f"{CAPTIONS}-video")),
    output:
        drafts=f"{PRETRAINED_RUN}/drafts/{{shard}}.jsonl",
    params:
        asking=of_pretrained(as_json),
        files=of_pretrained(model_files),
        precision=study.precision,
        shards=CAPTIONING.shards,
        cache=f"{CACHE}/drafts",
        revision=1,
    log:
        f"{LOGS}/draft_captions/{{pretrained}}/{{shard}}.log",
    threads: gpu_threads(study.threads)
    resources:
        **needs("draft_captions"),
    shell:
        stage(
            "pretrained_captions draft_captions",
            wildcards="shard",
            input="receipt corpus videos",
            params="asking precision shards cache revision",
            output="drafts",
        )


rule choose_drafts:
    input:
        **STORES,
        corpus=EVENTS,
        drafts=[f"{PRETRAINED_RUN}/drafts/{shard}.jsonl" for shard in range(CAPTIONING.shards)],
    output:
        predictions=directory(f"{PRETRAINED_RUN}/predictions"),
    params:
        policies=[policy.name for policy in pretrained_policies(CAPTIONING)],
        revisions=[policy.revision for policy in pretrained_policies(CAPTIONING)],
        latencies=CAPTIONING.latencies,
        curve=CAPTIONING.curve,
    log:
        f"{LOGS}/choose_drafts/{{pretrained}}.log",
    resources:
        **needs("choose_drafts"),
    shell:
        stage(
            "pretrained_captions choose_drafts",
            input="drafts corpus video audio",
            params="policies latencies curve",
            output="predictions",
        )
