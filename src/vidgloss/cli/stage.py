"""Runs a program of `pipeline/`. A stage's command line is the signature of its function."""

import argparse
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter

from vidgloss.artifacts.checksums import checksums_of, verify_checksums
from vidgloss.artifacts.files import content_digest, digest
from vidgloss.cli.failures import reporting_failures
from vidgloss.engine import kept
from vidgloss.engine.claims import Order, join_run, order_for, use_own_scratch
from vidgloss.engine.needs import NEEDS, stage_of


def run_stage(*stages: Callable[..., None]) -> None:
    """Call a program's one stage, or that of several which the first word names."""
    about = sys.modules[stages[0].__module__].__doc__
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    choice = parser.add_subparsers(required=True, metavar="STAGE") if len(stages) > 1 else None
    for stage in stages:
        summary = (stage.__doc__ or "").replace("%", "%%")
        _add_options(choice.add_parser(stage.__name__, help=summary) if choice else parser, stage)
    arguments = vars(parser.parse_args())
    main = arguments.pop("stage")
    with reporting_failures(arguments.pop("log")):
        join_run()
        use_own_scratch()
        given = (item for value in arguments.values() for item in (value if isinstance(value, list) else [value]))
        paths = [item for item in given if isinstance(item, Path)]
        for path in paths:
            verify_checksums(path)
        name = stage_of(*sys.argv)
        orders = [order for order in map(order_for, paths) if order and order.rule == name and NEEDS[name].kept]
        if not orders:
            main(**arguments)
        elif not kept.reuse(output := Path(orders[0].outputs[0]), _key(orders[0], paths)):
            main(**arguments)
            kept.keep(output)


def _add_options(parser: argparse.ArgumentParser, stage: Callable[..., None]) -> None:
    """A list takes any number of values, an optional parameter one or none, and settings or a dict take JSON."""
    hints = get_type_hints(stage)
    for name, parameter in inspect.signature(stage).parameters.items():
        hint, values = hints[name], None
        if get_origin(hint) is list:
            hint, values = get_args(hint)[0], "*"
        elif NoneType in get_args(hint):
            hint, values = get_args(hint)[0], "?"
        required = parameter.default is parameter.empty
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, type=_converter(hint), nargs=values, required=required, default=parameter.default)
    parser.add_argument("--log", type=Path, help="a file that also receives the messages")
    parser.set_defaults(stage=stage)


def _key(order: Order, paths: list[Path]) -> str:
    """A job's settings, the places of its files within their study, and the content of those that it reads."""
    content = [
        # A very large file's checksum is only its size.
        {name: sums if sums[1:] else content_digest(path / name) for name, sums in checksums_of(path).items()}
        for path in paths
        if str(path) not in order.outputs
    ]
    return digest(order.rule, order.settings, [path.parts[2:] for path in paths], content)


def _converter(hint: Any) -> Callable[[str], Any]:
    adapter = TypeAdapter(hint)
    is_json = get_origin(hint) is dict or (inspect.isclass(hint) and issubclass(hint, BaseModel))
    return adapter.validate_json if is_json else adapter.validate_python
