"""From a list of wanted clips to a feature store, by download or from the user's videos.

A set of clips joins in with an entry in VIDEO_SETS, and a rule that writes its clips/<name>/wanted.json.
"""

from vidgloss.catalog.encoders import AUTO, ENCODERS
from vidgloss.experiments.folders import SUFFIXES, VIDEO_SUFFIXES, fingerprint

VIDEO_SETS = {"vatex": study.vatex.video, **study.captioning.video_sets()} | {
    name: own.video.as_set(study.vatex.video)
    for name, own in study.corpora.items()
    if own.video and own.video.source == "videos"
}
CLIPS = f"{STUDY}/clips/{{video_set}}"
# A param only where it is set, or features from before the setting would count as stale.
PRECISION = {} if study.precision == AUTO else {"precision": study.precision}


def sets_from(*sources):
    """A wildcard constraint: the sets whose video comes from one of `sources`."""
    return "|".join(name for name, video in VIDEO_SETS.items() if video.source in sources) or "(?!)"


def of_video(choose):
    """An input or param that depends on the settings of a job's set."""
    return lambda wildcards: choose(VIDEO_SETS[wildcards.video_set])


def untracked(choose):
    """The same for a param whose changes must rerun nothing. Snakemake does not compare one that takes `input`."""
    return lambda wildcards, input: choose(VIDEO_SETS[wildcards.video_set])


def is_generated(video):
    return study.generated and video.path.is_relative_to(INPUTS)


def generated_files(video):
    return str(video.path) if is_generated(video) else []


def takes_stills(wildcards):
    """Only a user's corpus for translation does. Among a data set's videos, an image is a thumbnail."""
    return wildcards.video_set in study.corpora


def user_files(wildcards):
    """A user's folder is no input: its own time stamp misses changes within it, and a dry run must not need it."""
    video, suffixes = VIDEO_SETS[wildcards.video_set], SUFFIXES["videos"] if takes_stills(wildcards) else VIDEO_SUFFIXES
    return "generated" if is_generated(video) else fingerprint(video.path, suffixes)


def what_downloads_find(video):
    return as_json([video.download.url, video.download.cookies is not None])


def each_shard(pattern):
    return lambda wildcards: expand(pattern, shard=range(VIDEO_SETS[wildcards.video_set].shards), **wildcards)


def located_videos(wildcards):
    if VIDEO_SETS[name := wildcards.video_set].source != "youtube":
        return f"{STUDY}/clips/{name}/found.json"
    if name == "activitynet-audio" and study.captioning.video.source == "youtube":
        name = "activitynet-video"  # the same files
    return f"{STUDY}/clips/{name}/downloaded.json"


def fetched_weights(video):
    return f"{STUDY}/weights/{video.encoder}.txt" if ENCODERS[video.encoder].needs_fetching else []


rule download_clips:
    input:
        wanted=f"{CLIPS}/wanted.json",
    output:
        tried=f"{CLIPS}/tried/{{shard}}.txt",
    params:
        shards=of_video(lambda video: video.shards),
        site=of_video(what_downloads_find),
        cache=f"{CACHE}/downloads",
        download=untracked(lambda video: as_json(video.download)),
        stall_seconds=untracked(lambda video: video.stall_seconds),
    log:
        f"{LOGS}/download_clips/{{video_set}}/{{shard}}.log",
    localrule: True
    wildcard_constraints:
        video_set=sets_from("youtube"),
    resources:
        **needs("download_clips"),
        downloads=1,
    shell:
        stage(
            "clips download_clips",
            wildcards="shard",
            input="wanted",
            params="shards cache download stall_seconds",
            output="tried",
        )


rule finish_downloads:
    input:
        wanted=f"{CLIPS}/wanted.json",
        tried=each_shard(f"{CLIPS}/tried/{{shard}}.txt"),
    output:
        videos=f"{CLIPS}/downloaded.json",
    params:
        site=of_video(what_downloads_find),
        skip_failed=of_video(lambda video: video.download.skip_failed),
        cache=f"{CACHE}/downloads",
        download=untracked(lambda video: as_json(video.download)),
        stall_seconds=untracked(lambda video: video.stall_seconds),
    log:
        f"{LOGS}/finish_downloads/{{video_set}}.log",
    localrule: True
    wildcard_constraints:
        video_set=sets_from("youtube"),
    resources:
        **needs("finish_downloads"),
    shell:
        stage("clips finish_downloads", input="wanted", params="cache download stall_seconds", output="videos")


rule find_videos:
    input:
        wanted=f"{CLIPS}/wanted.json",
        generated=of_video(generated_files),
    output:
        videos=f"{CLIPS}/found.json",
    params:
        folder=of_video(lambda video: str(video.path)),
        files=user_files,
        stills=lambda wildcards, input: takes_stills(wildcards),  # untracked: `files` shows what it changes
        revision=1,
    log:
        f"{LOGS}/find_videos/{{video_set}}.log",
    wildcard_constraints:
        video_set=sets_from("videos"),
    resources:
        **needs("find_videos"),
    shell:
        stage("clips find_videos", input="wanted", params="folder stills", output="videos")


rule fetch_clip_weights:
    output:
        receipt=f"{STUDY}/weights/{{encoder}}.txt",
    log:
        f"{LOGS}/fetch_clip_weights/{{encoder}}.log",
    localrule: True
    resources:
        **needs("fetch_clip_weights"),
    shell:
        stage("clips fetch_clip_weights", wildcards="encoder", output="receipt")


rule extract_features:
    input:
        videos=located_videos,
        weights=of_video(fetched_weights),
    output:
        rows=f"{CLIPS}/rows/{{shard}}.json",
    params:
        **PRECISION,
        shards=of_video(lambda video: video.shards),
        encoder=of_video(lambda video: video.encoder),
        stall_seconds=untracked(lambda video: video.stall_seconds),
        cache=f"{CACHE}/features",
        revision=of_video(lambda video: 1 + ENCODERS[video.encoder].revision),  # the stage's plus the encoder's
    log:
        f"{LOGS}/extract_features/{{video_set}}/{{shard}}.log",
    threads: gpu_threads(8, spare_shares=0)  # decoding, not the GPU, sets the pace
    wildcard_constraints:
        video_set=sets_from("youtube", "videos"),
    resources:
        **needs("extract_features"),
    shell:
        stage(
            "clips extract_features",
            "threads",
            wildcards="shard",
            input="videos",
            params=" ".join(["shards encoder stall_seconds cache", *PRECISION]),
            output="rows",
        )


rule store_features:
    input:
        wanted=f"{CLIPS}/wanted.json",
        rows=each_shard(f"{CLIPS}/rows/{{shard}}.json"),
    output:
        features=directory(f"{STUDY}/features/{{video_set}}"),
        missing=f"{CLIPS}/missing.json",
    params:
        encoder=of_video(lambda video: video.encoder),
    log:
        f"{LOGS}/store_features/{{video_set}}.log",
    wildcard_constraints:
        video_set=sets_from("youtube", "videos"),
    resources:
        **needs("store_features"),
    shell:
        stage("clips store_features", input="wanted rows", params="encoder", output="features missing")
