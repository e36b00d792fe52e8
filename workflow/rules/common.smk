"""The validated settings, and the few helpers that every rule file uses."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_jsonable_python

from vidgloss.errors import UserError
from vidgloss.experiments.sources import locate
from vidgloss.settings.study import Study


@contextmanager
def plain_errors():
    """End with a user's mistake as a message, not as a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


with plain_errors():
    study = Study.parse(config, "the study's settings")

BUNDLE = Path(workflow.basedir)
STUDY = study.folder
INPUTS = study.inputs
CACHE = "results/cache"
LOGS = f"{STUDY}/logs"

# Named in commands rather than written into them, so that moving the installation reruns nothing.
python = sys.executable
pipeline = BUNDLE / "pipeline"


def stage(program, *fields):
    """The command that runs pipeline/<program>.py. A field such as "input.corpus" becomes its option --corpus."""
    options = (f"--{field.split('.')[-1].replace('_', '-')} {{{field}:q}}" for field in (*fields, "log"))
    return f"{{python:q}} {{pipeline:q}}/{program}.py {' '.join(options)}"


def as_json(value):
    """Settings as the text of a param, so that a change to them reruns the rule."""
    return json.dumps(to_jsonable_python(value), sort_keys=True)


def fixed(value):
    """A param that is the same for all of a rule's jobs. A function, because Snakemake reads braces as wildcards."""
    text = as_json(value)
    return lambda wildcards: text


def published(download, *names):
    """The input that holds a published file: the user's copy under any of `names`, zipped or not, or the download.

    A generated study's files lie unzipped, under their first name.
    """
    path = Path(INPUTS, download)
    names = names or (path.name,)
    return str(path.with_name(names[0]) if study.generated else locate(path, *names))


wildcard_constraints:
    corpus=r"[\w-]+",
    shard=r"\d+",
    run=r"\w+-\w+/[\w-]+/\w+/[\w+-]+(\.seed\d+)?",
