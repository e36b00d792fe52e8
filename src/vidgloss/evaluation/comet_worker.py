"""Runs under COMET's interpreter, which has no vidgloss. It speaks JSON, one message a line.

usage: python comet_worker.py MODEL BATCH_SIZE [gpu]

With `gpu`, it fails if it cannot use one. It first describes the model, then answers each list of samples
with their scores. A failure is {"error": text}.
"""

import argparse
import functools
import hashlib
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

vars(functools).setdefault("_HashedSeq", tuple)  # COMET's cache imports this private name, which Python has dropped


def find_checkpoint(model: str) -> Path:
    from huggingface_hub import snapshot_download

    is_path = Path(model).exists() or model.endswith(".ckpt") or model.startswith(("/", "."))
    path = Path(model if is_path else snapshot_download(model))
    return (path / "checkpoints" / "model.ckpt" if path.is_dir() else path).absolute()


def load(checkpoint: Path) -> Any:
    import torch
    from comet import load_from_checkpoint
    from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
    from pytorch_lightning.utilities.parsing import AttributeDict

    # Checkpoints are pickles. Admit only tensors, plain values, and the inert classes that Lightning saves.
    torch.serialization.add_safe_globals([argparse.Namespace, AttributeDict, EarlyStopping, ModelCheckpoint])
    saved = set(torch.load(checkpoint, map_location="meta", weights_only=True)["state_dict"])
    model = load_from_checkpoint(str(checkpoint))
    # COMET leaves missing weights random. Its strict mode would also refuse harmless extra entries.
    if missing := [name for name, _ in model.named_parameters() if name not in saved]:
        raise ValueError(f"the checkpoint lacks {len(missing)} weights, such as {missing[0]}")
    return model


def fingerprint(checkpoint: Path) -> str:
    hashed = hashlib.sha256()
    for path in (checkpoint, checkpoint.parents[1] / "hparams.yaml"):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                hashed.update(block)
    return hashed.hexdigest()[:12]


def serve(name: str, batch_size: int, needs_gpu: bool, replies: Any) -> None:
    versions = f"comet:{version('unbabel-comet')}|transformers:{version('transformers')}"
    import torch  # after the quick test that COMET is there at all

    if gpus := int(needs_gpu or torch.cuda.is_available()):
        torch.ones(2, device="cuda").sum().item()  # only a kernel shows whether this build suits the GPU
    checkpoint = find_checkpoint(name)
    model = load(checkpoint)
    label = checkpoint.parents[1].name if Path(name).exists() else name
    signature = f"model:{label}|weights:{fingerprint(checkpoint)}|{versions}"
    print(json.dumps({"signature": signature, "needs_references": model.requires_references()}), file=replies)
    for line in sys.stdin:
        result = model.predict(json.loads(line), batch_size=batch_size, gpus=gpus, num_workers=0, progress_bar=False)
        print(json.dumps({"scores": result.scores}), file=replies)


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]  # our comet.py is not COMET
    os.environ["SLURM_JOB_NAME"] = "bash"  # tells Lightning not to take a Slurm job for distributed training
    with os.fdopen(os.dup(1), "w", buffering=1) as replies:
        os.dup2(2, 1)  # what the libraries print must not reach the replies
        try:
            serve(sys.argv[1], int(sys.argv[2]), sys.argv[3:] == ["gpu"], replies)
        except Exception as error:
            print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=replies)


if __name__ == "__main__":
    main()
