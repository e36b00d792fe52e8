"""The setting `models`: models of a user's own, each as its changes to another, and changes to the built-in ones."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator

from vidgloss.catalog.base import unknown_name
from vidgloss.catalog.models import MODELS
from vidgloss.errors import UserError
from vidgloss.settings.base import Settings, merged
from vidgloss.settings.files import read_places

CAPTIONERS = ("captioner", "student")  # the first changes teachers and students, and the second students alone


class Changes(Settings):
    architecture: dict[str, Any] = {}  # another `kind` replaces the whole section
    training: dict[str, Any] = {}
    search: dict[str, Any] = {}
    detector: dict[str, Any] = {}
    weights: str | None = None  # short for architecture.weights

    def as_layer(self) -> dict[str, Any]:
        sections = self.model_dump(exclude={"extends", "corpora", "weights"}, exclude_defaults=True)
        return merged(sections, {"architecture": {"weights": self.weights}} if self.weights else {})


class ModelChanges(Changes):
    extends: str | None = None
    corpora: dict[str, Changes] = {}  # further changes, for training on one corpus


def _from_file(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        read_places(path := Path(value).expanduser())
    except UserError as error:
        raise ValueError(str(error)) from None
    return yaml.safe_load(path.read_bytes())


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise ValueError("a model's name may hold only letters, digits, _ and -")
    return name


def _check_ancestry(models: dict[str, ModelChanges]) -> dict[str, ModelChanges]:
    for name in models:
        ancestry(models, name)
    return models


def ancestry(models: Mapping[str, ModelChanges], name: str) -> list[str]:
    """The built-in model that `name` comes from, those between, and then itself."""
    line = [name]
    while (first := line[0]) not in MODELS and first not in CAPTIONERS:
        known = [other for other in {**MODELS, **models} if other not in (*line, *CAPTIONERS)]
        if not (parent := models[first].extends):
            raise ValueError(f"'{first}' must say which model it `extends`. Choose from: {', '.join(known)}.")
        if parent not in known:
            circle = f"'{first}' extends '{parent}', and so itself."
            raise ValueError(circle if parent in line else unknown_name("model", parent, known, list_all=True))
        line.insert(0, parent)
    if first in models and models[first].extends not in (None, first):
        raise ValueError(f"'{first}' is built in, so it extends no other. Give your model another name.")
    return line


Models = Annotated[
    dict[Annotated[str, AfterValidator(_name)], Annotated[ModelChanges, BeforeValidator(_from_file)]],
    AfterValidator(_check_ancestry),
]
