"""The tables and figures of both tasks. Each one's plan names its inputs, and so the runs."""

from vidgloss.experiments.grid import check_skip_patterns
from vidgloss.experiments.plans import ratings_folder
from vidgloss.experiments.tables import TABLES, cannot_build, plan_tables, select_tables

NO_RATINGS = f"filled-in sheets in {ratings_folder(study.study)}/. The target `rating_sheets` makes the blank ones"
FIGURES = [name for name, definition in TABLES.items() if definition.charts]

with plain_errors():
    check_skip_patterns(study)
    PLANS, OBSTACLES = plan_tables(study)
    WANTED = select_tables(study, OBSTACLES)
RANKING = PLANS["human-ranking"]
if "human-ranking" in WANTED and not RANKING.sheets and study.tables is None:
    WANTED.remove("human-ranking")
    if workflow.is_main_process:
        logger.info(f"Leaving out the table human-ranking, which needs {NO_RATINGS}.")

RESULTS = [f"{STUDY}/tables/{name}.md" for name in WANTED if TABLES[name].is_table]
RESULTS += [f"{STUDY}/figures/{name}.png" for name in WANTED if name in FIGURES]


def table_inputs(wildcards):
    plan = PLANS[wildcards.table]
    if obstacle := OBSTACLES[wildcards.table] or (plan is RANKING and not plan.sheets and NO_RATINGS):
        sys.exit(f"Error: {cannot_build(wildcards.table, obstacle)}")
    return [f"{STUDY}/{path}" for path in plan.inputs()]


def sheet_dates(wildcards):
    """Not inputs: a sheet that replaces another may bring an older date, and its name may hold braces."""
    return [Path(sheet).stat().st_mtime_ns for sheet in RANKING.sheets if PLANS[wildcards.table] is RANKING]


def shown(file, **labels):
    """An output that Snakemake's own report lists."""
    return report(f"{STUDY}/{file}", category=lambda wildcards: TABLES[wildcards.table].task, labels=labels)


rule make_table:
    input:
        table_inputs,
    output:
        table=f"{STUDY}/tables/{{table}}.json",
        tsv=shown("tables/{table}.tsv", table="{table}", format="TSV"),
        md=shown("tables/{table}.md", table="{table}", format="Markdown"),
        tex=shown("tables/{table}.tex", table="{table}", format="LaTeX"),
    wildcard_constraints:
        table="|".join(name for name in TABLES if TABLES[name].is_table),
    params:
        plan=lambda wildcards: as_json(PLANS[wildcards.table].model_dump(exclude_defaults=True)),
        generated=str(study.generated),
        sheet_dates=sheet_dates,
        revision=2,
    log:
        f"{LOGS}/tables/{{table}}.log",
    resources:
        **needs("make_table"),
    shell:
        stage("make_table", params="plan generated", output="table")


use rule make_table as draw_figure with:
    output:
        png=shown("figures/{table}.png", figure="{table}"),
        pdf=f"{STUDY}/figures/{{table}}.pdf",
        points=f"{STUDY}/figures/{{table}}.tsv",
        table=f"{STUDY}/figures/{{table}}.json",
    wildcard_constraints:
        table="|".join(FIGURES),
    log:
        f"{LOGS}/figures/{{table}}.log",
