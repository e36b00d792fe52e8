"""The scores of translations, and the sheets on which people rate them."""

from vidgloss.catalog.metrics import METRICS, STANDARD
from vidgloss.experiments.plans import RANKING_KEY, predictions_path
from vidgloss.runs import Run, languages_of

SCORED = [name for name in sorted({*STANDARD, *study.translation.metrics}) if not METRICS[name].learned]


def ranked_predictions(wildcards):
    if obstacle := OBSTACLES["human-ranking"]:
        sys.exit(f"Error: {cannot_build('rating_sheets', obstacle)}")
    return [f"{STUDY}/{predictions_path(run)}" for run in RANKING.runs]


rule score_translations:
    input:
        predictions=f"{STUDY}/translation/{{run}}/predictions/{{condition}}.jsonl",
        corpus=lambda wildcards: f"{STUDY}/corpora/{Run.parse(wildcards.run).corpus}",
    output:
        scores=f"{STUDY}/translation/{{run}}/scores/{{condition,[a-z-]+}}.json",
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
