"""SimulEval's log of a simultaneous translation: a JSON object on each line, for one sentence."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from vidgloss.artifacts.files import parse_json, read_lines
from vidgloss.errors import UserError

FORM = '{"prediction": text, "delays": [a number for each word], "source_length": number, "reference": text}'
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]  # of the source: words, or milliseconds


class LoggedSentence(BaseModel):
    prediction: str
    delays: list[Amount]
    source_length: Amount
    reference: str | None = None

    @model_validator(mode="after")
    def _check_delays(self) -> Self:
        if any(later < earlier for earlier, later in pairwise(self.delays)):
            raise ValueError("its delays fall, but each must be all of the source that had been read by then")
        return self


def read_log(path: Path) -> Iterator[tuple[int, LoggedSentence]]:
    """Each sentence, with its line's number."""
    for number, line in enumerate(read_lines(path), 1):
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        try:
            yield number, LoggedSentence.model_validate(parse_json(line))
        except ValidationError as error:
            problem = error.errors()[0]
            reason = ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            raise UserError(f"{path}, line {number}: {reason}. Each line has the form {FORM}.") from None
        except ValueError:
            raise UserError(f"{path}, line {number} is not one whole JSON object of the form {FORM}.") from None
