"""The validated settings, and the few helpers that every rule file uses."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_jsonable_python

from vidgloss.errors import UserError
from vidgloss.engine.jobs import hash_files
from vidgloss.experiments.sources import locate
from vidgloss.settings.base import merged
from vidgloss.settings.files import read_places, with_places
from vidgloss.settings.study import Study, implied_by


@contextmanager
def plain_errors():
    """End with a user's mistake as a message, not as a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {with_places(str(error), USERS_FILES)}")


def hand_settings_to_nodes():
    """A cluster's jobs read the Snakefile again, perhaps days later. Files edited meanwhile must not change them."""
    os.environ[HANDED_SETTINGS] = json.dumps({"config": config, "recipes": recipe_hashes()}, default=str)


def recipe_hashes():
    return hash_files(sorted(BUNDLE.glob("models/*.yaml")))


BUNDLE = Path(workflow.basedir)
HANDED_SETTINGS = "VIDGLOSS_RUN_SETTINGS"
USERS_FILES = {}  # each with the keys that its settings stand under

handed = json.loads(os.environ.get(HANDED_SETTINGS, "null")) if workflow.remote_exec else None
if handed and handed["recipes"] != recipe_hashes():
    sys.exit(f"Error: A recipe in {BUNDLE / 'models'} has changed since this run began. Start the run again.")
with plain_errors():
    if not handed:
        for path in filter(Path.is_file, workflow.overwrite_configfiles):
            read_places(path := path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
            USERS_FILES |= {} if path.absolute().is_relative_to(BUNDLE / "workflow") else {path: ()}
        config = merged(config, implied_by(workflow.config_settings.overwrite_config))
        for name, given in config["models"].items() if isinstance(config["models"], dict) else ():
            if isinstance(given, str) and (path := Path(given).expanduser()).is_file():
                read_places(path)
                USERS_FILES[path] = ("models", name)
    study = Study.parse(handed["config"] if handed else config, "the study's settings")
config["models"] = study.model_dump(exclude_defaults=True)["models"]  # their files may be edited during the run

STUDY = study.folder
INPUTS = study.inputs
CACHE = "results/cache"
LOGS = f"{STUDY}/logs"
pipeline = BUNDLE / "pipeline"


def stage(name, *others, **sections):
    """The command that runs pipeline/<name>.py or, for "clips find_videos", that stage of pipeline/clips.py.

    With input="corpus model", the options --corpus and --model take those inputs. `others` are such as "threads".
    """
    program, *within = name.split()
    fields = [*others, *(f"{section}.{key}" for section, keys in sections.items() for key in keys.split()), "log"]
    options = (f"--{field.split('.')[-1].replace('_', '-')} {{{field}:q}}" for field in fields)
    return " ".join(["{python:q}", f"{{pipeline:q}}/{program}.py", *within, *options])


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


ANY_RUN = r"\w+-\w+/[\w-]+/\w+/[\w+-]+(\.seed\d+)?"
NO_SYSTEM = "".join(f"(?!{study.translation.pair}/{name}/)" for name in study.translation.systems)


wildcard_constraints:
    corpus=r"[\w-]+",
    shard=r"\d+",
    run=NO_SYSTEM + ANY_RUN,  # someone else's system is only scored
