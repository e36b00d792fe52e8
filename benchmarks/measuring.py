"""Clocks, the machine's arithmetic limit, and the arithmetic that a piece of work needs."""

import re
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, SupportsFloat

import torch
from torch import nn

from vidgloss.nn.precision import choose_precision
from vidgloss.nn.products import product_of
from vidgloss.nn.transformer import Transformer


class Mismatch(Exception):
    """vidgloss and its baseline gave different results, so their speeds cannot be compared."""


class Measured(NamedTuple):
    ours: float
    baseline: float | None = None
    flops: float | None = None  # useful ones, for each pair, sentence, event or frame
    note: str = ""
    precision: str = "float32"  # of our products


@dataclass(frozen=True)
class Setup:
    device: torch.device
    tiny: bool
    scratch: Path

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    def pick[T](self, *, cpu: T, gpu: T, tiny: T) -> T:
        return tiny if self.tiny else gpu if self.on_gpu else cpu

    def now(self) -> float:
        """With a GPU, wall time once it is idle. Without, the CPU time of this process and its ended children."""
        if self.on_gpu:
            torch.cuda.synchronize()
            return time.perf_counter()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime


@dataclass
class Meter:
    """One side's work and time, summed over its turns."""

    setup: Setup
    amount: float = 0
    seconds: float = 0

    def start(self) -> None:
        self.seconds -= self.setup.now()

    def stop(self, amount: float) -> None:
        self.seconds += self.setup.now()
        self.amount += amount

    def time[T](self, amount: float, work: Callable[..., T], *arguments: object) -> T:
        self.start()
        result = work(*arguments)
        self.stop(amount)
        return result

    @property
    def rate(self) -> float:
        return self.amount / self.seconds


def matmul_rates(setup: Setup) -> dict[str, float]:
    """FLOP/s of the best of several large matrix products, by the fastest kernel of each precision that is native."""
    size = setup.pick(cpu=1024, gpu=8192, tiny=64)
    matrix, rates = torch.randn(size, size, device=setup.device), {}
    for precision in {"float32", *(choose_precision(setup.device, integers=each) for each in (False, True))}:
        if setup.on_gpu:
            work = partial(torch.mm, rounded := matrix.to(getattr(torch, precision)), rounded.T)
        else:
            work = partial((product := product_of(matrix, None, precision)).multiply, product.prepare(matrix))
        meters = [Meter(setup) for _ in range(8)]
        for meter in meters:
            meter.time(2 * size**3, work)
        rates[precision] = max(meter.rate for meter in meters)
    return rates


def forward_flops(network: nn.Module, **rows: SupportsFloat) -> float:
    """Two for each weight and each row that it multiplies. Padding and attention's own products do not count.

    `rows` gives the number of `text`, `video`, `audio` and `target` rows. A weight's name says which it reads.
    """
    tables = {module.weight for module in network.modules() if isinstance(module, nn.Embedding)}
    if isinstance(network, Transformer):
        tables.remove(network.embedding.weight)  # it is also the output layer
    total = 0.0
    for name, weight in network.named_parameters():
        if weight.ndim > 1 and weight not in tables:
            stream = re.search(r"reads\.(\w+)\.key_value", name) or re.match(r"(?:(?!reads).)*(text|video|audio)", name)
            total += 2 * weight.numel() * float(rows[stream[1] if stream else "target"])
    return total
