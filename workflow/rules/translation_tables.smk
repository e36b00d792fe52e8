"""Scores, rating sheets, and the translation study's tables. A table's plan names its inputs, and so the runs."""

from vidgloss.catalog.metrics import METRICS, STANDARD
from vidgloss.experiments.grid import check_skip_patterns
from vidgloss.experiments.plans import RANKING_KEY, predictions_path, ratings_folder
from vidgloss.experiments.tables import cannot_build, plan_tables
from vidgloss.runs import Run, languages_of


include: "tables.smk"


NO_RATINGS = f"filled-in sheets in {ratings_folder(study.study)}/. The target `rating_sheets` makes the blank ones"
SCORED = [name for name, metric in METRICS.items() if name in (*STANDARD, *study.translation.metrics) and not metric.learned]

with plain_errors():
    check_skip_patterns(study)
    PLANS, OBSTACLES = plan_tables(study)
    wanted = select_tables(study, OBSTACLES)
RANKING = PLANS["human-ranking"]
if "human-ranking" in wanted and not RANKING.sheets and study.tables is None:
    wanted.remove("human-ranking")
    if workflow.is_main_process:
        logger.info(f"Leaving out the table human-ranking, which needs {NO_RATINGS}.")

TRANSLATION_TARGETS = [f"{STUDY}/tables/{name}.md" for name in wanted]


def table_inputs(wildcards):
    plan = PLANS[wildcards.table]
    if obstacle := OBSTACLES[wildcards.table] or (plan is RANKING and not plan.sheets and NO_RATINGS):
        sys.exit(f"Error: {cannot_build(wildcards.table, obstacle)}")
    return [f"{STUDY}/{path}" for path in plan.inputs()]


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
        stage("score_translations", "input.predictions", "input.corpus", "params.language", "params.metrics", "output.scores")


rule translation_table:
    input:
        table_inputs,
    output:
        **table_files("{table}", "Translation"),
    wildcard_constraints:
        table="|".join(PLANS),
    params:
        plan=lambda wildcards: as_json(PLANS[wildcards.table].model_dump(exclude_defaults=True)),
        generated=str(study.generated),
        # Not inputs: a sheet that replaces another may bring an older date, and its name may hold braces.
        sheet_dates=lambda wildcards: [Path(sheet).stat().st_mtime_ns for sheet in PLANS[wildcards.table].sheets],
        revision=2,
    log:
        f"{LOGS}/tables/{{table}}.log",
    resources:
        **needs("translation_table"),
    shell:
        stage("translation_table", "params.plan", "params.generated", "output.table")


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
        stage(
            "write_rating_sheets",
            "params.study",
            "input.corpus",
            "params.groups",
            "params.settings",
            "params.seed",
            "output.instructions",
            "output.key",
        )
