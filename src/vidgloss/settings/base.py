"""What all settings share: unknown keys are refused, and mistakes read as plain messages."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError

MAX_PROBLEMS = 6  # in one message


def _refuse_secrets(url: str) -> str:
    if re.search(r"^\w+://[^/]*@|[?&][\w-]*(key|token|secret|passw|auth|sig)[\w-]*=", url, re.IGNORECASE):
        raise ValueError(
            "an address is written to logs and tables, so it must hold no password or key. "
            "Give an engine's key in its environment variable or in ~/.netrc, and a video site's in download.cookies"
        )
    return url


Address = Annotated[str, AfterValidator(_refuse_secrets)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(unknown_name("setting", str(key), list(cls.model_fields)))
        # Snakemake's `--config a='{b: null}'` delivers every nested value as text.
        return {key: None if value == "null" else value for key, value in values.items()}

    @classmethod
    def parse(cls, values: Any, origin: str, within: str = "") -> Self:
        """Validate `values`. `origin` names their source, such as a file, and `within` under which key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = list(dict.fromkeys(_describe(problem, within) for problem in error.errors()))
            more = [f"  and {len(problems) - MAX_PROBLEMS} more"] * (len(problems) > MAX_PROBLEMS)
            raise UserError("\n".join([f"Please correct {origin}:", *problems[:MAX_PROBLEMS], *more])) from None


def _describe(problem: Mapping[str, Any], within: str) -> str:
    message, given = problem["msg"].removeprefix("Value error, "), problem["input"]
    if problem["type"] == "literal_error" and isinstance(given, str):
        message = unknown_name("value", given, re.findall("'([^']*)'", problem["ctx"]["expected"]))
    keys = [*filter(None, [within]), *map(str, problem["loc"])]
    return f"  {'.'.join(keys)}: {message}" if keys else f"  {message}"


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, with each layer overriding those before it."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if nested else value
    return result
