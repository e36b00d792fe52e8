"""`vidgloss list`: the components that settings can name."""

import argparse

from vidgloss.catalog.architectures import ARCHITECTURES
from vidgloss.catalog.base import Catalog
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.catalog.metrics import METRICS
from vidgloss.catalog.models import MODELS
from vidgloss.catalog.policies import POLICIES
from vidgloss.catalog.simultaneous import WRITING_POLICIES

KINDS: dict[str, Catalog] = {
    "models": MODELS,
    "architectures": ARCHITECTURES,
    "encoders": ENCODERS,
    "metrics": METRICS,
    "policies": POLICIES,
    "writing-policies": WRITING_POLICIES,
}


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "list",
        help="list the models, architectures, encoders, metrics and policies",
        description="List the components that settings can name, with those of installed plug-ins.",
    )
    parser.add_argument("kind", nargs="?", choices=KINDS, help="only this kind")
    parser.set_defaults(action=print_components)


def print_components(arguments: argparse.Namespace) -> None:
    from vidgloss.inspection.layout import grid

    kinds = [arguments.kind] if arguments.kind else KINDS
    rows = {kind: [(entry.name, entry.summary) for entry in KINDS[kind].values()] for kind in kinds}
    print("\n\n".join(grid(kind.replace("-", " ").capitalize(), [], rows[kind]) for kind in kinds), flush=True)
