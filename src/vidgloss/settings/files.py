"""A user's settings files: checked before Snakemake reads them, and searched for the line that a mistake is on."""

import re
from collections.abc import Mapping
from operator import itemgetter
from pathlib import Path

import yaml

from vidgloss.errors import UserError

MAX_BYTES, MAX_VALUES, MAX_DEPTH = 1 << 20, 100_000, 32
LEADING_SETTING = re.compile(r" *([\w+-]+(?:\.[\w+-]+)+|[a-z_]+(?=:))")  # of a line of a message
UNKNOWN_KEY = re.compile("Unknown (?:setting|key) '([^']+)'")

Places = dict[tuple[str, ...], str]  # by a setting's keys: its file and line


def read_places(path: Path) -> Places:
    """Where each setting of a file stands. Refuses a file that cannot be read as settings, or could be misread."""
    if not path.is_file():
        raise UserError(f"There is no settings file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MB, so it is not a settings file.")
    try:
        text = path.read_text(encoding="utf-8")
        root = yaml.compose(text.replace("\t", " ") if path.suffix == ".json" else text, yaml.SafeLoader)
        places = _walk(root, path)
        yaml.constructor.SafeConstructor().construct_document(root)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: {error.problem}. Check its indentation, colons and brackets.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise UserError(f"{path} is nested more than {MAX_DEPTH} deep, which no setting is.") from None
    return places


def _walk(root: yaml.Node | None, path: Path) -> Places:
    if not isinstance(root, yaml.MappingNode):
        raise UserError(f"{path} holds no settings. Write them as names and values, such as 'seeds: 3'.")
    places: Places = {}
    waiting: list[tuple[tuple[str, ...], yaml.Node]] = [((), root)]
    for keys, node in waiting:  # which grows, by each use of an alias too
        where = f"{path}, line {node.start_mark.line + 1}"
        if len(waiting) > MAX_VALUES or len(keys) > MAX_DEPTH:
            limit = f"is nested more than {MAX_DEPTH} deep" if keys[MAX_DEPTH:] else f"has over {MAX_VALUES:,} values"
            raise UserError(f"{where}: with its aliases written out, the file {limit}.")
        if isinstance(node, yaml.SequenceNode):
            waiting += (((*keys, str(number)), item) for number, item in enumerate(node.value))
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            name, where = (*keys, str(key.value)), f"{path}, line {key.start_mark.line + 1}"
            if name in places:
                first = places[name].rpartition(", ")[2]
                raise UserError(f"{where}: '{key.value}' is repeated from {first}, which it would replace. Join them.")
            places[name] = where
            waiting.append((name, value))
    return places


def with_places(message: str, files: Mapping[Path, tuple[str, ...]]) -> str:
    """A message about settings, with the file and line of each that it names. A later file overrides an earlier.

    `files` gives the keys under which each file's settings stand.
    """
    places = [((*files[path], *name), at) for path in files for name, at in read_places(path).items()][::-1]

    def located(line: str) -> str:
        named = LEADING_SETTING.match(line)
        keys = (*(named[1].split(".") if named else ()), *UNKNOWN_KEY.findall(line))
        # A recipe's settings are named from the recipe down, and a missing one is found by what holds it.
        for wanted in (keys[:length] for length in range(len(keys), 0, -1)):
            if found := [(name != wanted, at) for name, at in places if name[-len(wanted) :] == wanted]:
                return f"{line} ({min(found, key=itemgetter(0))[1]})"
        return line

    return "\n".join(map(located, message.split("\n")))
