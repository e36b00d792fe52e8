"""Every table of a study, as one DAG. `workflow/config/paper.yaml` explains the settings."""

from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir) / "workflow/config/paper.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/recovery.smk"
include: "workflow/rules/progress.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/demo.smk"
include: "workflow/rules/vatex.smk"
include: "workflow/rules/pretraining_corpora.smk"
include: "workflow/rules/own_corpora.smk"
include: "workflow/rules/comet.smk"
include: "workflow/rules/translation.smk"
include: "workflow/rules/simultaneous.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/translation_scores.smk"
include: "workflow/rules/captioning.smk"
include: "workflow/rules/given_features.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/doctor.smk"


# Snakemake keeps only one handler.
onstart:
    record_jobs()
    hand_settings_to_nodes()
    let_jobs_share_a_process()
    stop_promptly_on_signals()


rule all:
    default_target: True
    input:
        RESULTS,
        REPORT_TARGETS,
