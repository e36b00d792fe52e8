"""Runs under COMET's interpreter: saves tiny random models in COMET's layout, and scores samples with them directly.

usage: python tiny_comet.py FOLDER < samples.json        (writes FOLDER/expected.json)
"""

import functools
import json
import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from tokenizers import Tokenizer, models, processors
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

vars(functools).setdefault("_HashedSeq", tuple)
from comet.models import ReferencelessRegression, RegressionMetric  # noqa: E402


def save_encoder(folder, characters):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(characters)]
    tokenizer = Tokenizer(models.Unigram([(piece, 0.0) for piece in pieces], unk_id=3))
    tokenizer.post_processor = processors.RobertaProcessing(sep=("</s>", 2), cls=("<s>", 0))
    XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    XLMRobertaConfig(vocab_size=len(pieces), max_position_embeddings=130, **sizes).save_pretrained(folder)


def save_model(folder, model, weights, **extra):
    (folder / "checkpoints").mkdir(parents=True)
    settings = dict(model.hparams)
    (folder / "hparams.yaml").write_text(yaml.safe_dump(settings))
    header = {"pytorch-lightning_version": pytorch_lightning.__version__, "hyper_parameters": settings}
    torch.save({**header, **extra, "state_dict": weights}, folder / "checkpoints/model.ckpt")


root, samples = Path(sys.argv[1]), json.load(sys.stdin)
save_encoder(root / "encoder", set(json.dumps(samples, ensure_ascii=False)))
torch.manual_seed(0)
expected = {}
for name, kind in {"reference": RegressionMetric, "quality": ReferencelessRegression}.items():
    model = kind(pretrained_model=str(root / "encoder"), load_pretrained_weights=False, hidden_sizes=[8])
    # Checkpoints from older versions of transformers hold this entry, which today's models lack.
    save_model(root / name, model, {**model.state_dict(), "encoder.model.embeddings.position_ids": torch.arange(130)})
    expected[name] = model.predict(samples[name], batch_size=1, gpus=0, progress_bar=False).scores
save_model(
    root / "headless", model, {key: value for key, value in model.state_dict().items() if "estimator" not in key}
)
save_model(root / "pickled", model, model.state_dict(), note=Path("an object that is not a tensor"))
(root / "expected.json").write_text(json.dumps(expected))
