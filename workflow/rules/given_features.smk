"""Features that were made elsewhere. A set of clips joins in with an entry in GIVEN."""

from collections import namedtuple

from vidgloss.experiments.folders import FEATURE_SUFFIXES
from vidgloss.settings.given_features import NAMINGS

# A path is an input only if a rule may have to make it. Any other is watched through its fingerprint.
Given = namedtuple("Given", ["naming", "path", "encoder", "seconds_per_row", "is_input"])


def given_stream(stream):
    folder = stream.path or NAMINGS["captions"].published[stream.encoder].file
    path = stream.path or Path(published(f"activitynet/{folder}.zip", folder))
    return Given("captions", path, stream.encoder, stream.seconds_per_row, not stream.path and not path.is_dir())


GIVEN = {
    f"{CAPTIONS}-{name}": given_stream(stream) for name, stream in CAPTIONING.streams.items() if not stream.is_extracted
}
for name, own in study.corpora.items():
    if own.video and own.video.source == "features":
        GIVEN[name] = Given("own", own.video.path, own.video.encoder, own.video.seconds_per_row, False)
if (vatex := study.vatex.video).source == "features":
    GIVEN["vatex"] = Given("vatex", vatex.path, vatex.encoder, None, is_generated(vatex))


def of_given(choose):
    return lambda wildcards: choose(GIVEN[wildcards.video_set])


rule import_features:
    input:
        wanted=f"{CLIPS}/wanted.json",
        made=of_given(lambda given: str(given.path) if given.is_input else []),
    output:
        features=directory(f"{STUDY}/features/{{video_set}}"),
    params:
        path=of_given(lambda given: str(given.path)),
        files=of_given(lambda given: "an input" if given.is_input else fingerprint(given.path, FEATURE_SUFFIXES)),
        naming=of_given(lambda given: given.naming),
        encoder=of_given(lambda given: given.encoder),
        seconds_per_row=of_given(lambda given: given.seconds_per_row or []),
        revision=1,
    log:
        f"{LOGS}/import_features/{{video_set}}.log",
    wildcard_constraints:
        video_set="|".join(GIVEN) or "(?!)",
    resources:
        **needs("import_features"),
    shell:
        stage("import_features", input="wanted", params="path naming encoder seconds_per_row", output="features")
