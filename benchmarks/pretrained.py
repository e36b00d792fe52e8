"""Fine-tuning and decoding t5-small, with its real weights, against transformers. English to German."""

import csv
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.decoding import Outputs, check_equal, describe_lengths
from benchmarks.measuring import Measured, Meter, Mismatch, Setup
from benchmarks.training import TRAINING_PASSES, train_in_turns
from benchmarks.workloads import read_recipe, real_samples, typical
from vidgloss.artifacts.published import published_model
from vidgloss.artifacts.tokens import END, Sentences
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.published_translator import with_shape
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_tokens
from vidgloss.inference.translator import Translator
from vidgloss.nn.batching import Indices, cut
from vidgloss.nn.network import Network, build_network
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.training.translation import Pairs, translation_task

MODEL = "hf:google-t5/t5-small"
PHRASES = [  # where there are no real samples, a sentence is one of each
    [("A man", "Ein Mann"), ("An old woman", "Eine alte Frau"), ("A boy in a red shirt", "Ein Junge im roten Hemd")],
    [("is sitting", "sitzt"), ("is playing with a dog", "spielt mit einem Hund"), ("reads a book", "liest ein Buch")],
    [("outside.", "im Freien."), ("on a crowded beach.", "an einem vollen Strand."), ("in the park.", "im Park.")],
]


def sentence_pairs(count: int) -> tuple[list[str], list[str]]:
    if folder := real_samples():
        with (folder / "multi30k/captions.tsv").open(encoding="utf-8") as file:
            rows = [(row["en"], row["de"]) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    else:
        choices = np.random.default_rng(0).integers(3, size=(count, len(PHRASES)))
        parts = ([options[choice] for options, choice in zip(PHRASES, row, strict=True)] for row in choices)
        rows = [(" ".join(en for en, _ in each), " ".join(de for _, de in each)) for each in parts]
    return [en for en, _ in rows[:count]], [de for _, de in rows[:count]]


def decode(setup: Setup) -> Measured:
    ours, (model, tokenizer, prefix) = Translator(MODEL, setup.device, pair="en-de"), their_model(setup)
    english, _ = sentence_pairs(setup.pick(cpu=1000, gpu=3000, tiny=8))
    sources, size = Sources(Sentences.of(ours.tokenizer.encode(english))), setup.pick(cpu=32, gpu=512, tiny=4)
    most = setup.pick(cpu=100, gpu=100, tiny=6)
    recipe = ours.recipe.model_copy(update={"search": ours.recipe.search.model_copy(update={"max_tokens": most})})

    def generate(sentences: Indices) -> Outputs:
        outputs = []
        for batch in cut(sentences, size):
            inputs = tokenizer([prefix + english[n] for n in batch], padding=True, return_tensors="pt").to(setup.device)
            rows = model.generate(**inputs, num_beams=recipe.search.beam, max_new_tokens=most).tolist()
            outputs += [ours.tokenizer.traded(row[1:]) for row in rows]  # type: ignore[union-attr]
        return [row[: [*row, END].index(END)] for row in outputs]

    stretches = cut(sources.text.lengths.argsort(kind="stable"), setup.pick(cpu=96, gpu=3000, tiny=8))
    (turn,) = typical([sources.text.lengths[part].mean() for part in stretches], 1)
    chosen, exact = stretches[turn], Decoder(ours.network, recipe.search.model_copy(update={"precision": "float32"}))
    search = partial(search_tokens, ours.decoder, recipe, sources)
    search(chosen if setup.on_gpu else chosen[:2])
    check_equal(search_tokens(exact, recipe, sources, chosen[:8]), generate(chosen[:8]))
    mine, theirs = Meter(setup), Meter(setup)
    found = mine.time(len(chosen), search, chosen)
    expected = theirs.time(len(chosen), generate, chosen)
    mine.time(len(chosen), search, chosen)
    rows = sum(1 + recipe.search.beam * len(output) for output in found)
    flops = _flops(ours.network, int(sources.text.lengths[chosen].sum()), rows) / len(chosen)
    same = np.mean([one == other for one, other in zip(found, expected, strict=True)])
    note = f"{describe_lengths(found)}; {same:.0%} as in float32"
    return Measured(mine.rate, theirs.rate, flops, note, ours.decoder.precision)


def finetune(setup: Setup) -> Measured:
    """Each side with its own defaults."""
    published, (model, tokenizer, prefix) = Translator(MODEL, setup.device, pair="en-de"), their_model(setup)
    shape = published.card.recipe["architecture"]["shape"]
    recipe = with_shape(TranslationRecipe.parse(read_recipe(setup, "pretrained"), "pretrained"), shape)
    network = build_network(recipe.architecture, len(published.tokenizer), None).to(setup.device)
    network.load_state_dict(published.network.state_dict())
    english, german = sentence_pairs(setup.pick(cpu=128, gpu=3200, tiny=16))
    pairs = Pairs(
        Sources(Sentences.of(published.tokenizer.encode(english))), Sentences.of(published.tokenizer.encode(german))
    )
    task = translation_task("benchmark", network, recipe, published.tokenizer, pairs, pairs, german)

    examples = [tokenizer(prefix + en, text_target=de) for en, de in zip(english, german, strict=True)]
    with torch.no_grad():
        expected = model(**{key: torch.tensor([ids], device=setup.device) for key, ids in examples[0].items()}).loss
    if not np.isclose(loss := -published.log_probabilities(english[:1], german[:1])[0], float(expected), rtol=1e-3):
        raise Mismatch(f"the loss is {loss}, and the baseline's {expected}")

    def flops(batch: Indices) -> float:
        rows = int(pairs.sources.text.lengths[batch].sum()), int(pairs.targets.lengths[batch].sum())
        return TRAINING_PASSES * _flops(network, *rows) - 2 * rows[1] * network.get_parameter("embedding").numel()

    baseline = _seq2seq_trainer(setup, model, tokenizer, examples[: setup.pick(cpu=56, gpu=800, tiny=16)])
    measured = train_in_turns(setup, network, task, recipe.training, task.plan(np.random.default_rng(0)), flops)
    return measured._replace(baseline=baseline, note=f"{measured.note}, against 8")


def their_model(setup: Setup) -> tuple[Any, Any, str]:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model = AutoModelForSeq2SeqLM.from_pretrained(folder := published_model(MODEL).folder).to(setup.device)
    prefix = model.config.task_specific_params["translation_en_to_de"]["prefix"]
    return model, AutoTokenizer.from_pretrained(folder), prefix


def _seq2seq_trainer(setup: Setup, model: Any, tokenizer: Any, examples: Any) -> float:
    """Pairs a second, after a first step in which memory is claimed."""
    import transformers

    meter = Meter(setup)

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
            if state.global_step == 1:
                meter.start()
            elif state.global_step == state.max_steps:
                meter.stop(len(examples) - args.per_device_train_batch_size)

    quiet: dict[str, Any] = {"save_strategy": "no", "disable_tqdm": True, "dataloader_pin_memory": setup.on_gpu}
    arguments = transformers.Seq2SeqTrainingArguments(str(setup.scratch), num_train_epochs=1, **quiet)
    collator = transformers.DataCollatorForSeq2Seq(tokenizer, model)
    trainer = transformers.Seq2SeqTrainer(model, arguments, collator, examples, callbacks=[Clock()])
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return meter.rate


def _flops(network: Network, source_rows: int, target_rows: int) -> float:
    """Of a forward pass, without the prompt."""
    matrices = {name: weight.numel() for name, weight in network.named_parameters() if weight.ndim > 1}
    reading = sum(size for name, size in matrices.items() if name.startswith("encoder") or "read.key_value" in name)
    return 2 * (reading * source_rows + (sum(matrices.values()) - reading) * target_rows)
