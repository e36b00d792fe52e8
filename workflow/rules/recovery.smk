"""Going on after a kill, and never keeping a stale result. Both need a say between planning the DAG and running it."""

import atexit
import inspect
import signal
from contextlib import suppress

from snakemake.settings.enums import RerunTrigger

from vidgloss.artifacts.files import digest
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.engine import claims, kept
from vidgloss.engine.jobs import JobRecord
from vidgloss.engine.needs import NEEDS
from vidgloss.engine.origins import Origin, Origins
from vidgloss.experiments.own import require_own_files, text_files

TRAININGS = ("train_translator", "train_captioner")
# Results that users open themselves are made again when deleted. Others are only when a job needs them.
SHOWN = tuple(f"{STUDY}/{folder}/" for folder in ("tables", "figures", "translation", "captioning"))
STOPPED = []  # the signals that have come


def is_setting(param):
    """As for Snakemake, a param whose function takes more than the wildcards is none."""
    return not callable(param) or len(inspect.signature(param).parameters) == 1


def origin_of(job):
    params = dict(job.rule.params.items())
    settings = {name: to_jsonable_python(job.params[name]) for name in params if is_setting(params[name])}
    inputs = [str(file) for file in job.input if not file.startswith(f"{CACHE}/")]
    if job.rule.name == "fetch_clip_weights":
        inputs += [str(file.users_copy) for file in ENCODERS[job.wildcards.encoder].unchecked_checkpoints]
    user_paths = [settings["path"]] if "path" in settings else []
    if job.rule.name == "read_own_corpus":
        user_paths = [str(path) for path in text_files(study.corpora[job.wildcards.corpus]).values()]
    return Origin(job.rule.name, [str(file) for file in job.output], inputs, settings, user_paths)


def signed_jobs(dag, origins):
    jobs = [job for job in dag.jobs if job.output and job.output[0].startswith(f"{STUDY}/")]
    return dict(zip(jobs, origins.sign([*map(origin_of, jobs)])))


def rerun_stale_jobs(dag, origins, signed):
    stale = [
        job
        for job, origin in signed.items()
        if not dag.needrun(job)
        if origins.is_stale(origin) or (job.output[0].startswith(SHOWN) and origins.has_lost_output(origin))
    ]
    if stale and RerunTrigger.PARAMS in workflow.rerun_triggers:
        logger.info(f"Forcing {len(stale)} jobs whose results are stale or deleted, such as {stale[0].output[0]}.")
        dag.forcefiles.update(file for job in stale for file in job.output)
        workflow.async_run(dag.update_needrun())


def renew_lost_dates(origins):
    with suppress(UserError, OSError):  # a new study, or one that can only be read
        if (record := JobRecord.read(Path(STUDY))).has_lost_its_dates():
            origins.renew_dates()
            record.mark_dates_as_true()


def adopt_unkeyed_trainings(origins, signed):
    def path(job):
        return Path(job.outputs[0])

    models = [job for job in origins.intact(*TRAININGS) if path(job).exists() and not kept.key_of(path(job))]
    trainings = (job for job in signed.values() if job.rule in TRAININGS)
    states = [job for job in trainings if any(path(job).parent.glob("resume/[0-9a-f]*.pt"))]
    if models or states:
        from vidgloss.training import adoption  # which is not light

        adoption.adopt_models(models)
        adoption.adopt_states(states)


def orders_for(dag, signed):
    """For each job that is to run, and whose result is kept."""
    asked, rules = workflow.dag_settings, [*TRAININGS, *(name for name, need in NEEDS.items() if need.kept)]

    def is_forced(job):
        named = not {job.rule.name, *job.output}.isdisjoint(map(str, asked.forcerun))
        return asked.forceall or named or (asked.forcetargets and job in dag.targetjobs)

    return [
        claims.Order(origin.rule, origin.outputs, digest(origin.settings), is_forced(job))
        for job, origin in signed.items()
        if origin.rule in rules and dag.needrun(job)
    ]


def begin_run(dag, origins, signed):
    if to_run := list(dag.needrun_jobs()):  # before anything is written
        with plain_errors():
            require_own_files(study)
            require_system_files(to_run)
        require_mad_files()
    reads = {str(file) for job in dag.jobs for file in job.input}
    writes = {str(file) for job in to_run for file in job.output}
    orders = orders_for(dag, signed)
    claims.claim(*((reads, writes) if workflow.execution_settings.lock else ((), ())), logger.info, orders)
    if not workflow.persistence.locked:  # otherwise by some other workflow, and Snakemake says so
        workflow.persistence.lock = workflow.persistence.noop
    adopt_unkeyed_trainings(origins, signed)
    for order in orders:
        kept.rescue([*map(Path, order.outputs)])
    origins.begin(signed.values(), {job.output[0] for job in to_run if job.output})

    @atexit.register
    def end_run():
        with suppress(OSError):  # the next run does the same
            origins.end()
            claims.clear_own_jobs()

    follow_run(dag)


def stop_promptly_on_signals():
    """On SIGTERM, Snakemake would wait for the running jobs, which may take days."""

    def stop(number, _):
        STOPPED.append(number)
        signal.signal(signal.SIGTERM, lambda *_: None)
        claims.stop_own_jobs()
        raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)


def build_checked_dag(build_dag=workflow._build_dag):
    """Snakemake has no hook here: by `onstart`, it has taken its lock, or has found nothing to do."""
    runs_jobs = workflow.executor_plugin is not None and not workflow.dryrun
    workflow.dag_settings.force_incomplete = True
    # A stage's revision says when its results change. Another command line for the same work must rerun nothing.
    workflow.dag_settings.rerun_triggers = set(workflow.rerun_triggers) - {RerunTrigger.CODE}
    if runs_jobs:
        claims.end_dead_runs(logger.info)
    renew_lost_dates(origins := Origins(Path(STUDY)))
    build_dag()
    signed = signed_jobs(dag := workflow.dag, origins)
    rerun_stale_jobs(dag, origins, signed)
    if runs_jobs:
        try:
            begin_run(dag, origins, signed)
        except (UserError, OSError) as error:
            sys.exit(f"Error: This run cannot begin. {error}")


if workflow.is_main_process:
    workflow._build_dag = build_checked_dag
else:  # the Snakemake that an executor starts for one job, and that would begin by deleting the job's outputs
    with plain_errors():
        claims.join_run()
