"""What all kinds of component share. Every entry, built in or a user's, comes by the same entry point."""

import difflib
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from typing import Any

from vidgloss.errors import UserError

GROUP = "vidgloss.components"  # each entry point names a list of entries


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A light record: planning reads it without loading its code."""

    name: str
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class Component(Entry):
    code: str  # "module:name"
    revision: int = 1  # raise it when a change to the code changes results, which are then made again

    def load(self) -> Any:
        try:
            return pkgutil.resolve_name(self.code)
        except (ImportError, AttributeError) as error:
            raise UserError(f"The code of '{self.name}', {self.code}, cannot be loaded: {error}") from None


class Catalog[E: Entry](Mapping[str, E]):
    """The entries of one kind, by name. An unknown name is refused with the known ones."""

    def __init__(self, kind: str, record: type[E]) -> None:
        self.kind, self._record = kind, record

    def __getitem__(self, name: str) -> E:
        if name not in self._entries:
            raise UnknownName(unknown_name(self.kind, name, list(self), list_all=True))
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def check(self, name: str) -> str:
        """For a validator of settings."""
        return self[name].name

    @cached_property
    def _entries(self) -> dict[str, E]:
        found: dict[str, E] = {}
        for package, entry in _declared():
            if not isinstance(entry, self._record):
                continue
            if entry.name in found:
                raise UserError(f"The package {package} declares the {self.kind} '{entry.name}', which exists already.")
            found[entry.name] = entry
        return found


class UnknownName(UserError, KeyError, ValueError):
    """A mapping takes it for a missing key, and pydantic for a mistake in the settings."""

    def __str__(self) -> str:
        return str(self.args[0])


@cache
def _declared() -> list[tuple[str, Entry]]:
    """Each entry with its package, vidgloss's own first."""
    declared = []
    points = [(point.dist.name if point.dist else point.name, point) for point in entry_points(group=GROUP)]
    for package, point in sorted(points, key=lambda item: (item[0] != "vidgloss", item[0])):
        try:
            declared += [(package, entry) for entry in point.load()]
        except Exception as error:
            raise UserError(f"The components of the package {package} cannot be read: {error!r}") from None
    return declared


def unknown_name(kind: str, name: str, valid: Sequence[str], list_all: bool = False) -> str:
    """The message for a name that does not exist, with the nearest one that does or, if none is near, all."""
    nearest = [f"Did you mean '{near}'?" for near in difflib.get_close_matches(name, valid, n=1, cutoff=0.5)]
    choices = [f"Choose from: {', '.join(valid)}."] * (list_all or not nearest)
    return " ".join([f"Unknown {kind} '{name}'.", *nearest, *choices])
