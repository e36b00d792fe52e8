"""A training step's forward and backward passes as CUDA graphs, so that a GPU does not wait for Python's launches.

A graph has fixed shapes. Batches of about one size share a bucket, whose graph is recorded with a little room to spare,
and again, larger, whenever a batch does not fit. So the number of recordings soon stops growing.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from vidgloss.nn.fixed import FixedBatch, Room, rooms_needed
from vidgloss.nn.precision import mixed_precision

Work = Callable[[], None]
Recorder = Callable[[Work], Work]  # does the work once, and returns what repeats it
BUCKETS_PER_DOUBLING = 2  # of a batch's rows
SIZES_PER_DOUBLING = np.array(Room(rows=16, sequences=8, longest=4))  # a bucket's sizes are rounded up to these


class CudaRecorder:
    """Its graphs share their working memory, which is safe because they leave nothing in it."""

    def __init__(self) -> None:
        self.pool, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
        self.graphs: list[torch.cuda.CUDAGraph] = []  # all are kept: freeing one may free a workspace that others use

    def __call__(self, work: Work) -> Work:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            work()  # libraries set themselves up in this run. The recording below computes nothing
        torch.cuda.current_stream().wait_stream(self.stream)
        self.graphs.append(graph := torch.cuda.CUDAGraph())
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            work()
        return graph.replay


@dataclass(frozen=True)
class Bucket[Batch]:
    sizes: np.ndarray  # a Room for each of the batch's layouts
    inputs: FixedBatch[Batch]
    replay: Work


class RecordedGradients[Batch]:
    """Gives a model the gradients of a batch's loss, and returns the loss."""

    def __init__(
        self, model: nn.Module, objective: Callable[[Batch], Tensor], record: Recorder, precision: str
    ) -> None:
        self.objective, self.record, self.precision = objective, record, precision
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.gradients: dict[nn.Parameter, Tensor] = {}
        self.loss = self.parameters[0].new_zeros(())
        self.buckets: dict[tuple[int, int], Bucket[Batch]] = {}
        self.recording = threading.Lock()  # other threads hold it while they use the GPU

    def __call__(self, batch: Batch) -> Tensor:
        needed = np.array(rooms_needed(batch))
        rows, cells = needed[:, 0].sum(), (needed[:, 1] * needed[:, 2]).sum()
        key = int(BUCKETS_PER_DOUBLING * math.log2(rows)), int(math.log2(cells))
        bucket = self.buckets.get(key)
        if bucket and (needed <= bucket.sizes).all():
            bucket.inputs.fill(batch)
            bucket.replay()
        else:
            self.buckets[key] = self._record(batch, _rounded_up(np.maximum(needed, bucket.sizes if bucket else 0)))
        for parameter, gradient in self.gradients.items():
            parameter.grad = gradient
        return self.loss

    def _record(self, batch: Batch, sizes: np.ndarray) -> Bucket[Batch]:
        inputs = FixedBatch(batch, map(Room._make, sizes.tolist()))
        inputs.fill(batch)
        with self.recording:
            return Bucket(sizes, inputs, self.record(lambda: self._differentiate(inputs.batch)))

    def _differentiate(self, batch: Batch) -> None:
        with mixed_precision(self.loss.device, self.precision):
            loss = self.objective(batch)
        found = zip(self.parameters, torch.autograd.grad(loss, self.parameters, allow_unused=True), strict=True)
        used = {parameter: gradient for parameter, gradient in found if gradient is not None}
        self.gradients = self.gradients or {parameter: torch.zeros_like(parameter) for parameter in used}
        torch._foreach_copy_([self.loss, *self.gradients.values()], [loss.detach(), *used.values()])


def _rounded_up(sizes: np.ndarray) -> np.ndarray:
    unit = np.maximum(1, 2 ** np.log2(sizes).astype(int) // SIZES_PER_DOUBLING)
    return -(-sizes // unit) * unit
