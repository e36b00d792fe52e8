"""Opening a user's files, with a clear message for what is wrong with their names or their headers."""

import difflib
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vidgloss.artifacts.files import read_lines
from vidgloss.artifacts.records import Records, open_records, read_parallel
from vidgloss.errors import UserError
from vidgloss.settings.own import Layout

LABELLED_BY = "labelled_by"  # names the model that wrote a timed caption: a column, and a detail of corpora and models
NO_COLUMN = re.compile(" has no (header|column) ")
UNIT = r"(time|timestamp|stamp|s|secs?|seconds?|ms|frames?)"
# Other names for the columns whose loss would change a study in silence. They match a name's words, in lower case.
LOOKALIKES = {
    "start": re.compile(rf"\b(t?start|begin|onset){UNIT}?\b|^({UNIT} )?(from|in)( {UNIT})*$|\btime ?(stamp|code)s?$"),
    "end": re.compile(rf"\b(t?end|stop|finish|offset){UNIT}?\b|^({UNIT} )?(to|out)( {UNIT})*$"),
    "split": re.compile(r"\b(splits?|spilt|splt|subset|partition)\b|^set$"),
}


@contextmanager
def naming_the_setting(layout: Layout, key: str) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        hint = f" Correct the file, or corpora.{layout.name}.columns." * bool(NO_COLUMN.search(str(error)))
        raise UserError(f"corpora.{layout.name}.{key}: {error}{hint}") from None


def open_table(files: Path | dict[str, Path], layout: Layout) -> Records:
    """One entry of `layout.files`, of which only the head is read yet."""
    if isinstance(files, dict):
        for path in files.values():
            with closing(read_lines(path)) as lines:
                next(lines, None)
        records = Records(" and ".join(dict.fromkeys(map(str, files.values()))), set(files), [], read_parallel(files))
    else:
        extras = layout.extras if files == layout.test_files else {}
        by_name = all(isinstance(column, str) for column in layout.columns.values())
        labeller = [LABELLED_BY] * (by_name and not layout.languages)
        records = open_records(files, layout.columns | extras, [*layout.optional, *labeller])
    lacking = [role for role in layout.optional if role not in records.roles]
    for roles in [("split",), *[("start", "end")] * ("video" in layout.columns)]:
        _refuse_lookalikes(records, [role for role in roles if role in lacking], layout.name)
    if "video" in records.roles and len(times := records.roles & {"start", "end"}) == 1:
        raise UserError(f"{records.origin}: it has only the {times.pop()} of a clip. Name both start and end.")
    return records


def _refuse_lookalikes(records: Records, roles: list[str], corpus: str) -> None:
    found: dict[str, str] = {}
    for name in records.unread:
        words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
        if matching := [role for role in roles if LOOKALIKES[role].search(words)]:
            found.setdefault(matching[-1], name)
    if found:
        use = ", ".join(f"{role}: {found.get(role, '<its column>')}" for role in roles)
        ignore = ", ".join(f"{role}: null" for role in roles)
        raise UserError(
            f"{records.origin}: {' and '.join(map(repr, found.values()))} would not be read, but may give each row's "
            f"{' and '.join(found)}. To use that, add {{{use}}} to corpora.{corpus}.columns. "
            f"To ignore it, add {{{ignore}}}."
        )


def missing_path(setting: str, path: Path, kind: str) -> UserError:
    """With the nearest name, at the first of the path's parts that is not there."""
    path = path.absolute()
    absent = next((part for part in [*reversed(path.parents), path] if not part.exists()), None)
    names = {item.name.casefold(): item.name for item in absent.parent.glob("*") if item != absent} if absent else {}
    hint = " It is a folder." if path.is_dir() else ""
    if absent and (nearest := difflib.get_close_matches(absent.name.casefold(), names, 1)):
        hint = f" Did you mean '{names[nearest[0]]}' for '{absent.name}'?"
    return UserError(f"{setting}: there is no {kind} {path}.{hint}")
