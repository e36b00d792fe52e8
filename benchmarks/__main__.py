"""Measure vidgloss and a baseline in turn, at the papers' model sizes."""

import argparse
import gc
import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from benchmarks.measuring import Mismatch, Setup, matmul_rates
from benchmarks.rows import FURTHER, FURTHER_ON_A_GPU, MAIN, Row
from benchmarks.workloads import real_samples
from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError
from vidgloss.nn.devices import default_device, describe_device
from vidgloss.nn.precision import processor_features

ROWS = MAIN | FURTHER
COLUMNS = "{:24} {:>9} {:>9} {:12} {:>6} {:>9} {:9} {}"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"By default: {', '.join(MAIN)}. On request: {', '.join(FURTHER)}.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the rows to measure")
    parser.add_argument("--json", action="store_true", help="print a list of objects")
    parser.add_argument("--tiny", action="store_true", help="only check that the rows run: the figures mean nothing")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in ROWS]:
        parser.error(unknown_name("benchmark", unknown[0], list(ROWS)))

    device = default_device()
    if device.type == "cpu":
        os.environ["OMP_NUM_THREADS"] = "1"  # for the programs that rows start
        torch.set_num_threads(1)
    clock = "CPU time" if device.type == "cpu" else "wall time"
    print(f"{describe_processor(device)}; {clock}; samples: {real_samples() or 'generated'}", file=sys.stderr)
    table = sys.stderr if arguments.json else sys.stdout
    print(COLUMNS.format("name", "ours", "baseline", "unit", "ratio", "of limit", "in", "").rstrip(), file=table)
    results, failed = [], False
    for name in arguments.names or [*MAIN, *(FURTHER_ON_A_GPU if device.type == "cuda" else ())]:
        try:
            result = measure(name, ROWS[name], device, arguments.tiny)
        except UserError as reason:
            print(f"{name} is skipped: {reason}", file=sys.stderr)
        except Mismatch as reason:
            print(f"{name} has failed: {reason}", file=sys.stderr)
            failed = True
        else:
            results.append(result)
            print(describe(result), file=table, flush=True)
    if arguments.json:
        print(json.dumps(results, indent=1))
    sys.exit(failed)


def measure(name: str, row: Row, device: torch.device, tiny: bool) -> dict[str, Any]:
    if absent := [library for library in row.libraries if not find_spec(library)]:
        raise UserError(f"its baseline needs {' and '.join(absent)}. Install vidgloss[benchmarks].")
    gc.collect()  # the last row's models
    torch.cuda.empty_cache()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory(prefix="vidgloss-benchmark-") as scratch:
        setup = Setup(device, tiny, Path(scratch))
        before = matmul_rates(setup)
        ours, baseline, flops, note, precision = row.measure(setup)
        limit = max(before[precision], matmul_rates(setup)[precision])
    return {
        "name": name,
        "ours": ours,
        "baseline": baseline,
        "unit": row.unit,
        "ratio": baseline and (ours / baseline if row.unit.endswith("/s") else baseline / ours),
        "share_of_limit": flops and ours * flops / limit,
        "flops_each": flops,
        "matmul_flops_per_second": limit,
        "precision": precision,
        "processor": describe_processor(device),
        "note": note,
    }


def describe_processor(device: torch.device) -> str:
    features = f" with {', '.join(processor_features()) or 'no wide instructions'}" if device.type == "cpu" else ""
    return describe_device(device) + features


def describe(result: dict[str, Any]) -> str:
    ours, baseline, ratio = (
        "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
        for value in (result["ours"], result["baseline"], result["ratio"])
    )
    share = f"{result['share_of_limit']:.0%}" if result["share_of_limit"] else ""
    return COLUMNS.format(
        result["name"], ours, baseline, result["unit"], ratio, share, result["precision"], result["note"]
    )


if __name__ == "__main__":
    main()
