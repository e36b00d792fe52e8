"""The setting `simultaneous`: which models and policies a study compares by quality and lag."""

from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from vidgloss.catalog.simultaneous import WRITING_POLICIES
from vidgloss.errors import UserError
from vidgloss.settings.base import Settings
from vidgloss.settings.recipes import Rate

ON_PREFIXES = "-prefixes"  # ends the name of a model's twin, which is trained on prefixes too


class Timing(NamedTuple):
    """A policy at one level. With none, the whole sentence is awaited."""

    policy: str | None = None
    level: float | None = None

    @property
    def name(self) -> str:
        return f"{self.policy}-{self.level:.15g}" if self.policy else "whole"

    @property
    def labels(self) -> tuple[str, str]:
        if not self.policy:
            return "Whole sentence", ""
        return (entry := WRITING_POLICIES[self.policy]).label, f"{entry.symbol} = {self.level:g}"


def _checked(policies: dict[str, list[float]]) -> dict[str, list[float]]:
    for name, levels in policies.items():
        policy = WRITING_POLICIES[name]
        try:
            for level in levels:
                policy.check_level(level)
        except UserError as error:
            raise ValueError(str(error)) from None
    if not any(policies.values()):
        raise ValueError("give at least one policy a level, as in {wait-k: [3]}")
    return policies


class SimultaneousSettings(Settings):
    enabled: bool
    models: list[str] | None
    prefixes: Rate
    policies: Annotated[dict[str, list[float]], AfterValidator(_checked)]
    pace: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    whole_clip: bool

    @property
    def timings(self) -> list[Timing]:
        """In the catalogue's order, and the whole sentence last."""
        chosen = (Timing(name, level) for name in WRITING_POLICIES for level in sorted({*self.policies.get(name, ())}))
        return [*chosen, Timing()]
