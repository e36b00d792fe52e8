"""The columns of a corpus that only the scoring of its test split reads."""

import re
from collections.abc import Mapping
from typing import Any

SUBSET = "subset"  # the name of the part of the test split that a row is in
CONTRASTIVE = "contrastive"  # a wrong translation, which a model should find less likely than the right one
FURTHER_REFERENCE = re.compile(r"(\w+)\+\d+")  # the second in German is de+2


def is_extra(role: str, target: str) -> bool:
    return role in (SUBSET, CONTRASTIVE) or _is_further_reference(role, target)


def references_of(row: Mapping[str, Any], language: str) -> list[str]:
    """All that a corpus's row has. An empty cell is none."""
    return [row[language], *(text for role, text in row.items() if _is_further_reference(role, language) and text)]


def _is_further_reference(role: str, language: str) -> bool:
    return bool((match := FURTHER_REFERENCE.fullmatch(role)) and match[1] == language)
