"""From corpora to translations: tokenisers, tokens, one training for each run, and its predictions."""

from vidgloss.experiments.grid import in_study
from vidgloss.experiments.published import published_translators, tokenizer_name, weights_state
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.runs import Run, languages_of

TRAINER_REVISION = 0  # raise it when a change to the trainer changes every model


def recipe_of(run):
    with plain_errors():
        return translation_recipe(study, run.model, run.corpus)


# A mistake in a recipe is reported before the DAG is built.
for model in {*study.translation.models, *study.models}.intersection(study.model_names):
    for corpus in study.training_corpora:
        recipe_of(Run(study.translation.pair, model, "none", (corpus,)))


with plain_errors():
    PUBLISHED = published_translators(study)


def run_of(wildcards):
    with plain_errors():
        if (run := in_study(study, named := Run.parse(wildcards.run))) != named:
            raise UserError(f"{named} would train the same weights as {run}. Ask for that run.")
    return run


def tokens_of(run, language, mask):
    return f"{STUDY}/tokens/{tokenizer_name(recipe_of(run), run.pair)}/{run.corpus}/{language}-{mask}"


def tokenizer_folder(kind):
    return f"{STUDY}/{'published' if kind in PUBLISHED else 'tokenizer'}/{kind}"


def source_inputs(wildcards):
    """What a run reads both in training and in testing."""
    run = run_of(wildcards)
    return {
        "corpus": f"{STUDY}/corpora/{run.corpus}",
        "source": tokens_of(run, languages_of(run.pair)[0], run.mask),
        "features": [f"{STUDY}/features/{run.corpus}"] if run.sees_video else [],
    }


def training_inputs(wildcards):
    run = run_of(wildcards)
    return {
        **source_inputs(wildcards),
        "target": tokens_of(run, languages_of(run.pair)[1], "none"),
        "tokenizer": tokenizer_folder(tokenizer_name(recipe_of(run), run.pair)),
        "parent": [f"{STUDY}/translation/{run.parent}/model"] if run.parent else [],
    }


rule train_pieces:
    input:
        corpora=expand(f"{STUDY}/corpora/{{corpus}}", corpus=study.training_corpora),
    output:
        tokenizer=directory(f"{STUDY}/tokenizer/pieces"),
    log:
        f"{LOGS}/train_pieces.log",
    params:
        pieces=study.tokenizer.pieces,
        sample=study.tokenizer.sample,
        seed=study.seed,
    resources:
        **needs("train_pieces"),
    shell:
        stage("vocabularies train_pieces", input="corpora", params="pieces sample seed", output="tokenizer")


rule train_words:
    input:
        corpus=f"{STUDY}/corpora/{study.translation.corpus}",
    output:
        tokenizer=directory(f"{STUDY}/tokenizer/words"),
    log:
        f"{LOGS}/train_words.log",
    params:
        min_count=study.tokenizer.min_word_count,
    resources:
        **needs("train_words"),
    shell:
        stage("vocabularies train_words", input="corpus", params="min_count", output="tokenizer")


rule fetch_translator:
    output:
        model=directory(f"{STUDY}/published/{{kind}}"),
    log:
        f"{LOGS}/fetch_translator/{{kind}}.log",
    wildcard_constraints:
        kind="|".join(PUBLISHED) or "(?!)",
    localrule: True
    params:
        weights=lambda wildcards: PUBLISHED[wildcards.kind].weights,
        pair=lambda wildcards: PUBLISHED[wildcards.kind].pair,
        files=lambda wildcards: weights_state(PUBLISHED[wildcards.kind].weights),
        revision=1,
    resources:
        **needs("fetch_translator"),
    shell:
        stage("fetch_translator", params="weights pair", output="model")


rule tokenize_corpus:
    input:
        corpus=f"{STUDY}/corpora/{{corpus}}",
        tokenizer=lambda wildcards: tokenizer_folder(wildcards.kind),
    output:
        tokens=directory(f"{STUDY}/tokens/{{kind}}/{{corpus}}/{{language}}-{{mask}}"),
    log:
        f"{LOGS}/tokenize_corpus/{{kind}}/{{corpus}}/{{language}}-{{mask}}.log",
    wildcard_constraints:
        kind=r"[\w-]+",
        language=r"\w+",
        mask=r"none|(end|random)([1-9]\d?|100)",
    params:
        seed=study.seed,
    resources:
        **needs("tokenize_corpus"),
    shell:
        stage(
            "vocabularies tokenize_corpus",
            wildcards="language mask",
            input="corpus tokenizer",
            params="seed",
            output="tokens",
        )


rule train_translator:
    input:
        unpack(training_inputs),
    output:
        model=directory(f"{STUDY}/translation/{{run}}/model"),
    log:
        f"{LOGS}/train_translator/{{run}}.log",
    threads: gpu_threads(study.threads)
    params:
        recipe=lambda wildcards: as_json(recipe_of(Run.parse(wildcards.run))),
        seed=lambda wildcards: study.seed + Run.parse(wildcards.run).repeat - 1,
        revision=lambda wildcards: TRAINER_REVISION + recipe_of(Run.parse(wildcards.run)).entry.revision,
    resources:
        **needs("train_translator"),
    shell:
        stage(
            "train_translator",
            wildcards="run",
            input="corpus tokenizer source target features parent",
            params="recipe seed revision",
            output="model",
        )


rule predict_translations:
    input:
        unpack(source_inputs),
        model=f"{STUDY}/translation/{{run}}/model",
    output:
        predictions=f"{STUDY}/translation/{{run}}/predictions/{{condition}}.jsonl",
        details=f"{STUDY}/translation/{{run}}/predictions/{{condition}}.json",
    log:
        f"{LOGS}/predict_translations/{{run}}/{{condition}}.log",
    wildcard_constraints:
        condition="test|test-other-clip|test-no-clip",
    threads: gpu_threads(study.threads)
    params:
        seed=study.seed,
        revision=1,
    resources:
        **needs("predict_translations"),
    shell:
        stage(
            "predict_translations",
            wildcards="condition",
            input="model corpus source features",
            params="seed",
            output="predictions",
        )
