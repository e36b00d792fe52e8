"""The study's report, and the record of its jobs that the report and `vidgloss inspect` read."""

from vidgloss.experiments.captioning import caption_plan
from vidgloss.engine.jobs import Job, JobRecord, hash_files, hash_settings


report: "../report/workflow.rst"


REPORT = f"{STUDY}/report.html"
# A run of a few tables must not replace the whole study's page with theirs, unless that is asked for.
REPORT_TARGETS = [REPORT] if study.tables is None else []


def record_jobs():
    dag = workflow.dag
    jobs = [
        Job(
            job.rule.name,
            outputs=[str(file) for file in job.output],
            inputs=[str(file) for file in job.input],
            ancient=[str(file) for file in job.input if file.is_ancient],
            log=str(job.log[0]) if job.log else None,
            needed=dag.needrun(job),
        )
        for job in dag.jobs
        if job.output
    ]
    recipes = sorted(BUNDLE.glob("models/*.yaml"))
    files = hash_files([*workflow.configfiles, *recipes])
    everything = any(job.rule.name == "all" for job in dag.jobs)
    settings, whole = hash_settings(study, recipes), everything and study.tables is None
    with plain_errors():
        JobRecord(Path(STUDY), STUDY, study.generated, settings, files, jobs, whole).store(whole_study=everything)


rule report:
    input:
        results=RESULTS,
    output:
        page=report(REPORT, category="Report", labels={"page": "report.html"}),
    log:
        f"{LOGS}/report.log",
    threads: study.threads
    params:
        captions=fixed(caption_plan(study)) if any(TABLES[name].captions for name in WANTED) else [],
        revision=1,
    resources:
        **needs("write_report"),
    shell:
        stage("write_report", "threads", input="results", params="captions", output="page")
