"""Other people's translations, the scores of all, and the sheets on which people rate them."""

import re

from vidgloss.catalog.metrics import METRICS, STANDARD
from vidgloss.experiments.comparisons import given_runs
from vidgloss.experiments.own import state_of
from vidgloss.experiments.own_files import missing_path
from vidgloss.experiments.plans import RANKING_KEY, predictions_path
from vidgloss.runs import Run, languages_of

SCORED = [name for name in sorted({*STANDARD, *study.translation.metrics}) if not METRICS[name].learned]
SYSTEMS = {str(run): study.translation.systems[run.model] for run in given_runs(study)}


def ranked_predictions(wildcards):
    if obstacle := OBSTACLES["human-ranking"]:
        sys.exit(f"Error: {cannot_build('rating_sheets', obstacle)}")
    return [f"{STUDY}/{predictions_path(run)}" for run in RANKING.runs]


def require_system_files(jobs):
    """Only those that this run reads: the others may yet have to be made from `test_sources`."""
    for job in (job for job in jobs if job.rule.name == "import_system"):
        if not (path := SYSTEMS[job.wildcards.system]).is_file():
            raise missing_path(f"translation.systems.{Run.parse(job.wildcards.system).model}", path, "file")


def test_corpus(wildcards):
    if not study.translation.corpus:
        sys.exit(f"Error: {cannot_build('test_sources', 'translation.corpus')}")
    return f"{STUDY}/corpora/{study.translation.corpus}"


rule test_sources:
    input:
        corpus=test_corpus,
    output:
        lines=f"{STUDY}/test-sources.txt",
        rows=f"{STUDY}/test-sources.jsonl",
    params:
        language=languages_of(study.translation.pair)[0],
    log:
        f"{LOGS}/test_sources.log",
    resources:
        **needs("write_test_sources"),
    shell:
        stage("systems write_test_sources", input="corpus", params="language", output="lines rows")


rule import_system:
    input:
        corpus=test_corpus,
        given=[f"{STUDY}/corpora/given/{name}" for name in study.corpora if name == study.translation.corpus],
    output:
        predictions=f"{STUDY}/translation/{{system}}/predictions/test.jsonl",
        details=f"{STUDY}/translation/{{system}}/predictions/test.json",
    wildcard_constraints:
        system="|".join(map(re.escape, SYSTEMS)) or "(?!)",
    params:
        run=lambda wildcards: wildcards.system,
        path=lambda wildcards: str(SYSTEMS[wildcards.system]),
        # Not an input: a file that replaces another may bring an older date, and its name may hold braces.
        files=lambda wildcards: state_of([SYSTEMS[wildcards.system]]),
        revision=1,
    log:
        f"{LOGS}/import_system/{{system}}.log",
    resources:
        **needs("import_system"),
    shell:
        stage("systems import_system", input="corpus given", params="run path", output="predictions")


rule score_translations:
    input:
        predictions=f"{STUDY}/translation/{{run}}/predictions/{{condition}}.jsonl",
        corpus=lambda wildcards: f"{STUDY}/corpora/{Run.parse(wildcards.run).corpus}",
    output:
        scores=f"{STUDY}/translation/{{run}}/scores/{{condition,[a-z-]+}}.json",
    wildcard_constraints:
        run=ANY_RUN,
    params:
        language=lambda wildcards: languages_of(Run.parse(wildcards.run).pair)[1],
        metrics=SCORED,
        revisions=[METRICS[name].revision for name in SCORED],
        revision=1,
    log:
        f"{LOGS}/score_translations/{{run}}/{{condition}}.log",
    resources:
        **needs("score_translations"),
    shell:
        stage("score_translations", input="predictions corpus", params="language metrics", output="scores")


rule score_contrastive:
    input:
        unpack(source_inputs),
        model=f"{STUDY}/translation/{{run}}/model",
    output:
        scores=f"{STUDY}/translation/{{run}}/scores/test.contrastive.json",
    threads: gpu_threads(study.threads)
    params:
        language=lambda wildcards: languages_of(Run.parse(wildcards.run).pair)[1],
        revision=METRICS["contrastive"].revision,
    log:
        f"{LOGS}/score_contrastive/{{run}}.log",
    resources:
        **needs("score_contrastive"),
    shell:
        stage("score_contrastive", input="model corpus source features", params="language", output="scores")


# The sheets are not declared, so that Snakemake never deletes one that was filled in where it lay.
rule rating_sheets:
    input:
        predictions=ranked_predictions,
        corpus=f"{STUDY}/corpora/vatex",
    output:
        instructions=f"{STUDY}/ranking/sheets/instructions.txt",
        key=f"{STUDY}/{RANKING_KEY}",
    params:
        study=STUDY,
        groups=[",".join(entry.name for entry in group) for group in RANKING.groups],
        settings=fixed(study.ranking),
        seed=study.seed,
    log:
        f"{LOGS}/rating_sheets.log",
    resources:
        **needs("write_rating_sheets"),
    shell:
        stage("write_rating_sheets", input="corpus", params="study groups settings seed", output="instructions key")
