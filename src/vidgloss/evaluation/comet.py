"""COMET scores, from a worker in COMET's own environment. Each is cached as soon as its chunk is done."""

import json
import logging
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import IO, Any

from tqdm import tqdm

from vidgloss.artifacts.files import digest
from vidgloss.artifacts.journal import Journal
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.errors import UserError
from vidgloss.evaluation.comet_environment import comet_python
from vidgloss.settings.machine import allowed_threads, job_was_given_a_gpu

logger = logging.getLogger(__name__)

WORKER = Path(__file__).with_name("comet_worker.py")
CHUNK_BATCHES = 64  # a kill loses at most this much
TOO_MANY_EQUAL = 10


class Comet:
    """Made by `open_comet`."""

    def __init__(self, model: str, worker: subprocess.Popen[str], chatter: IO[str], chunk: int, cache: Path) -> None:
        self.model, self._worker, self._chatter, self._chunk, self._cache = model, worker, chatter, chunk, cache
        description = self._reply()
        self.signature: str = description["signature"]
        self.needs_references: bool = description["needs_references"]

    def score(self, ids: Sequence[str], samples: Sequence[Mapping[str, str]]) -> SegmentScores:
        """A sample has the source as `src`, the translation as `mt`, and `ref` if the model needs references."""
        journal = Journal(self._cache / "comet" / "scores" / digest(self.signature))
        keys = [digest(sample) for sample in samples]
        new = {key: sample for key, sample in zip(keys, samples, strict=True) if key not in journal.entries}
        order = sorted(new, key=lambda key: sum(map(len, new[key].values())))  # so that batches hold little padding
        logger.info("COMET scores %d new segments, of %d.", len(order), len(keys))
        for first in tqdm(range(0, len(order), self._chunk), unit=" chunks", disable=None):
            chunk = order[first : first + self._chunk]
            journal.record(dict(zip(chunk, self._predict([new[key] for key in chunk]), strict=True)))
        return SegmentScores(self.signature, list(ids), [journal.entries[key] for key in keys])

    def score_against(
        self, ids: Sequence[str], sources: Sequence[str], texts: Sequence[str], references: Sequence[Sequence[str]]
    ) -> SegmentScores:
        """The model reads one reference, so a segment with several gets the mean of their scores."""
        segments = zip(sources, texts, references, strict=True)
        samples = [{"src": source, "mt": text, "ref": truth} for source, text, truths in segments for truth in truths]
        scores = iter(self.score([], samples).segments)
        return SegmentScores(self.signature, list(ids), [fmean(islice(scores, len(truths))) for truths in references])

    def _predict(self, samples: list[Mapping[str, str]]) -> list[float]:
        with suppress(BrokenPipeError):  # the reply says why
            print(json.dumps(samples), file=self._worker.stdin, flush=True)
        scores: list[float] = self._reply()["scores"]
        finite = all(map(math.isfinite, scores))
        if not finite or (len(set(scores)) == 1 and (len(scores) >= TOO_MANY_EQUAL or scores[0] == 0)):
            raise UserError(
                f"{self.model} gives {'constant' if finite else 'non-finite'} scores, so they are not used. "
                "Check the checkpoint, or score on the CPU by setting CUDA_VISIBLE_DEVICES to nothing."
            )
        return scores

    def _reply(self) -> dict[str, Any]:
        assert self._worker.stdout
        if line := self._worker.stdout.readline():
            reply: dict[str, Any] = json.loads(line)
        else:
            status = self._worker.wait()
            self._chatter.seek(0)
            reply = {"error": f"it ended with status {status}. {self._chatter.read()[-1000:]}"}
        if "error" in reply:
            raise UserError(
                f"COMET failed with {self.model}: {reply['error']}\n"
                "Check comet.model, comet.filter_model and comet.python. If memory ran out, lower comet.batch_size. "
                f"If the model's download is gone, delete {self._cache / 'comet' / 'ready'}."
            )
        return reply


@contextmanager
def open_comet(
    model: str, python: Path | None, cache: Path, batch_size: int = 32, *, download: bool = False
) -> Iterator[Comet]:
    """Load `model`, a name on Hugging Face or a checkpoint's path. Only with `download` is the network used."""
    if python and not shutil.which(python):
        raise UserError(f"comet.python is {python}, which is not a program. Name an interpreter, or set it to null.")
    command = [*([str(python)] if python else comet_python(cache)), str(WORKER), model, str(batch_size)]
    command += ["gpu"] * job_was_given_a_gpu()
    environment = {**os.environ, **({} if download else {"HF_HUB_OFFLINE": "1"})}
    environment.setdefault("RAYON_NUM_THREADS", str(allowed_threads()))  # its tokenizer's
    with tempfile.TemporaryFile("w+", errors="replace") as chatter:
        pipe = subprocess.PIPE
        worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=chatter, text=True, env=environment)
        try:
            yield Comet(model, worker, chatter, CHUNK_BATCHES * batch_size, cache)
        finally:
            worker.kill()
            worker.communicate()
