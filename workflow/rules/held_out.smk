"""What a corpus is checked against, so that no stage trains on the pairs or the footage that a study holds out."""

from types import SimpleNamespace


def marks_of(name):
    return f"{STUDY}/clips/{name}/marks.json"


def held_out_inputs(name):
    """Videos are compared by content only where the user brings some: MAD's films are none of VATEX's clips."""
    last, pretrains = study.translation.corpus, name in study.training_corpora[1:]
    has_video = name == study.captioning.own_corpus or study.has_video(name)
    compared = pretrains and has_video and study.has_video(last) and not {name, last}.isdisjoint(study.corpora)
    return {
        "followed_by": f"{STUDY}/corpora/nominal/{last}" if pretrains else [],
        "marks": marks_of(name) if compared or (has_video and name in study.corpora) else [],
        "later_marks": marks_of(last) if compared else [],
    }


def video_of(name):
    """The name of a corpus's feature store, and the source and path of its video."""
    if name == study.captioning.own_corpus:
        return f"{name}-video", study.captioning.video.source, study.captioning.video.path
    if name == "mad":
        return name, "features", None
    video = study.corpora.get(name, study.vatex).video
    return name, video.source, video.path


def marked_videos(wildcards):
    store, source, _ = video_of(wildcards.corpus)
    files = [] if source == "features" else located_videos(SimpleNamespace(video_set=store))
    return {"features": f"{STUDY}/features/{store}", "videos": files}


rule mark_videos:
    input:
        unpack(marked_videos),
    output:
        marks=marks_of("{corpus}"),
    params:
        folder=lambda wildcards: str(path) if (path := video_of(wildcards.corpus)[2]) else [],
        cache=f"{CACHE}/features",
        revision=1,
    log:
        f"{LOGS}/mark_videos/{{corpus}}.log",
    resources:
        **needs("mark_videos"),
    shell:
        stage("filter_corpora mark_videos", input="features videos", params="folder cache", output="marks")
