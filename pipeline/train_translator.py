"""Train one translation run, from scratch or from its parent's weights. Repeat the call to go on after a kill.

    python pipeline/train_translator.py --run en-zh/text/none/vatex --recipe "$JSON" --seed 1 --revision 1 \
        --corpus corpora/vatex --tokenizer tokenizer/pieces --source tokens/pieces/vatex/en-none \
        --target tokens/pieces/vatex/zh-none --model translation/en-zh/text/none/vatex/model
"""

from pathlib import Path
from typing import Any

import torch

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.model import ModelCard, read_model_card, read_weights, write_model
from vidgloss.artifacts.tokens import read_details, read_split
from vidgloss.cli.stage import run_stage
from vidgloss.inference.published_translator import with_shape
from vidgloss.inference.sources import Clips, Sources
from vidgloss.nn.devices import default_device
from vidgloss.nn.network import build_network, inherit_weights
from vidgloss.runs import Run, languages_of
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.tokenizers import load_tokenizer
from vidgloss.training.curves import curves_folder
from vidgloss.training.finished import finished_model, resume_path, reuse_model
from vidgloss.training.identity import clip_numbers, translator_key
from vidgloss.training.lora import adapted
from vidgloss.training.trainer import Trainer
from vidgloss.training.translation import Pairs, translation_task


def main(
    run: str,
    recipe: TranslationRecipe,
    seed: int,
    revision: int,
    corpus: Path,
    tokenizer: Path,
    source: Path,
    target: Path,
    model: Path,
    features: Path | None = None,
    parent: Path | None = None,
) -> None:
    tokens = {"tokenizer": tokenizer, "source": source, "target": target}
    if recipe.architecture.published:  # then the tokenizer's folder is that model's
        recipe = with_shape(recipe, read_model_card(tokenizer).recipe["architecture"]["shape"])
    key = translator_key(run, recipe, seed, revision, corpus=corpus, features=features, parent=parent, **tokens)
    languages = languages_of(Run.parse(run).pair)
    labels: dict[str, Any] = {
        "name": run,
        "recipe": recipe.model_dump(),
        "parent": read_model_card(parent, "translation").name if parent else None,
        "details": {"languages": languages, "mask_rate": read_details(source)["mask_rates"]["train"]},
    }
    if reuse_model(model, key, labels):
        return

    data, vocabulary = Corpus(corpus), load_tokenizer(tokenizer)
    store = FeatureStore(features) if features else None

    def pairs(split: str) -> Pairs:
        clips = Clips.of_corpus(data, split, store) if store else None
        return Pairs(Sources(read_split(source, split), clips), read_split(target, split), clip_numbers(data, split))

    torch.manual_seed(seed)
    network = build_network(recipe.architecture, len(vocabulary), store.spec.width if store else None)
    if parent:
        inherit_weights(network, read_weights(parent), labels["parent"])
    elif recipe.architecture.published:
        inherit_weights(network, read_weights(tokenizer), recipe.architecture.published)
    network.to(default_device())

    train, references = pairs("train"), data.read("validation", [languages[1]])[languages[1]].to_pylist()
    task = translation_task(run, network, recipe, vocabulary, train, pairs("validation"), references)
    resume, curves = resume_path(model, key), curves_folder(model)
    with adapted(network, getattr(recipe.architecture, "lora", None)):
        options = {"seed": seed, "resume": resume, "finetuning": bool(parent), "curves": curves}
        record = Trainer(network, task, recipe.training, **options).train()  # type: ignore[arg-type]
    record.examples = len(train.fitting(recipe.max_positions))
    if too_long := len(train.targets) - record.examples:
        record.dropped = {"longer than max_positions": too_long}

    card = ModelCard(
        task="translation",
        features={"video": store.spec} if store else {},
        seed=seed,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        training=record,
        **labels,
    )
    with finished_model(model, key) as folder:
        write_model(folder, card, network.state_dict())
        vocabulary.save(folder)


if __name__ == "__main__":
    run_stage(main)
