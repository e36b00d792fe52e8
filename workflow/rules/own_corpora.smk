"""The user's own corpora, and Multi30k: read as they are, split, and then less the rows that have no features."""

from vidgloss.experiments.own import files_state
from vidgloss.runs import languages_of

OWN_NAMES = "|".join(study.corpora) or "(?!)"

if not study.translation.corpus and not (study.captioning.enabled and study.captioning.corpus):
    sys.exit(
        "Error: This study has no corpus. Give one in a file for --configfile, such as:\n"
        "  corpora: {talks: {file: talks.csv}}\n"
        "  translation: {corpus: talks, pair: en-de}\n"
        f"{BUNDLE / 'workflow/config/own.yaml'} explains the settings."
    )


def of_corpus(choose):
    """An input or param that depends on the name of a job's corpus."""
    return lambda wildcards: choose(wildcards.corpus)


rule read_own_corpus:
    output:
        corpus=directory(f"{STUDY}/corpora/given/{{corpus}}"),
        wanted=f"{STUDY}/clips/{{corpus}}/wanted.json",
    params:
        layout=of_corpus(lambda name: as_json(study.layout(name))),
        # Not inputs: a file that replaces another may bring an older date, and a dry run must not need it.
        files=of_corpus(lambda name: files_state(study.corpora[name])),
        revision=1,
    log:
        f"{LOGS}/read_own_corpus/{{corpus}}.log",
    wildcard_constraints:
        corpus="|".join(name for name, own in study.corpora.items() if own.files) or "(?!)",
    resources:
        **needs("read_own_corpus"),
    shell:
        stage("read_corpora read_own_corpus", params="layout", output="corpus wanted")


def multi30k_files(name):
    """Where a clone of its repository has them. A text may have been unpacked."""
    splits = study.corpora[name].official_paths(languages_of(study.translation.pair))
    return {
        split: [published(f"multi30k/{path}", Path(path).name.removesuffix(".gz")) for path in paths]
        for split, paths in splits.items()
    }


rule prepare_multi30k:
    input:
        unpack(of_corpus(multi30k_files)),
    output:
        corpus=directory(f"{STUDY}/corpora/given/{{corpus}}"),
        wanted=f"{STUDY}/clips/{{corpus}}/wanted.json",
    params:
        name="{corpus}",
        languages=list(languages_of(study.translation.pair)),
        revision=1,
    log:
        f"{LOGS}/prepare_multi30k/{{corpus}}.log",
    wildcard_constraints:
        corpus="|".join(name for name, own in study.corpora.items() if own.test_set) or "(?!)",
    resources:
        **needs("prepare_multi30k"),
    shell:
        stage(
            "read_corpora prepare_multi30k",
            input="train validation test",
            params="name languages",
            output="corpus wanted",
        )


rule split_own_corpus:
    input:
        unpack(of_corpus(held_out_inputs)),
        given=f"{STUDY}/corpora/given/{{corpus}}",
    output:
        corpus=directory(f"{STUDY}/corpora/nominal/{{corpus}}"),
    params:
        splitting=of_corpus(lambda name: as_json(study.corpora[name].splitting)),
        seed=study.seed,
        revision=1,
    log:
        f"{LOGS}/split_own_corpus/{{corpus}}.log",
    wildcard_constraints:
        corpus=OWN_NAMES,
    resources:
        **needs("split_own_corpus"),
    shell:
        stage(
            "filter_corpora split_own_corpus",
            input="given followed_by marks later_marks",
            params="splitting seed",
            output="corpus",
        )


rule keep_usable_pairs:
    input:
        nominal=f"{STUDY}/corpora/nominal/{{corpus}}",
        features=of_corpus(lambda name: f"{STUDY}/features/{name}" if study.has_video(name) else []),
    output:
        corpus=directory(f"{STUDY}/corpora/{{corpus}}"),
    params:
        setting="corpora.{corpus}.video",
    log:
        f"{LOGS}/keep_usable_pairs/{{corpus}}.log",
    wildcard_constraints:
        corpus="|".join(name for name in study.training_corpora if name in study.corpora) or "(?!)",
    resources:
        **needs("keep_usable_clips"),
    shell:
        stage("filter_corpora keep_usable_clips", input="nominal features", params="setting", output="corpus")
