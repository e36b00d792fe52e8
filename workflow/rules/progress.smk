"""What a run shows: a short display in place of Snakemake's output, if the command asks for it, and an ending."""

import atexit
import time
from collections import Counter

from vidgloss.cli.run import BRIEF

IS_BRIEF = bool(os.environ.get(BRIEF))


def follow_run(dag):
    from vidgloss.cli import ending, progress

    to_run = [job for job in dag.needrun_jobs() if job.output]
    log = Path(LOGS, f"run-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log") if to_run and IS_BRIEF else None
    terminal = progress.divert_output(log) if log else None
    display = progress.Progress(Counter(job.rule.name for job in to_run), terminal)
    logger.addHandler(display)
    if log:
        display.say(f"Running {len(to_run)} job{'s' * (len(to_run) > 1)} of the study {study.study}. Log: {log}")

    @atexit.register
    def end():
        display.stop()
        if all(map(dag.finished, to_run)):
            lines, stream = ending.results(Path(STUDY), (name for job in dag.jobs for name in job.output)), sys.stdout
        else:
            failed = [] if STOPPED else list(display.failed.values())
            lines, stream = ending.failure(failed, [] if STOPPED else display.errors, log), terminal or sys.stderr
        with suppress(OSError, UserError):  # a reader that has gone, or a table that is damaged
            stream.writelines(f"{line}\n" for line in lines)
            stream.flush()
