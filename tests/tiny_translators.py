"""Tiny random checkpoints of each family of published translators, saved by transformers' own classes."""

import io
import json

import sentencepiece
import torch
import transformers

SENTENCES = [
    "A man plays with a dog.",
    "Two women sit in a crowded cafe near the river.",
    "Children run.",
    "The old cook is flipping a pancake in a small kitchen.",
    "Ein Mann spielt mit einem Hund.",
    "Zwei Frauen sitzen in einem Cafe.",
    "一个男人和狗玩。",
]
FAMILIES = ("t5", "t5-gated", "marian", "marian-many", "m2m100", "nllb", "mbart", "mbart50")
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {
    "d_model": 32,
    "max_position_embeddings": 128,
    "scale_embedding": True,
    **{
        f"{side}_{key}": value
        for side in ("encoder", "decoder")
        for key, value in [("layers", 2), ("attention_heads", 2)]
    },
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 64,
}


def save_translator(family, folder, pair="en-de"):
    """`pair` is the one that a T5 or a Marian is made for. The others have all their family's codes."""
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    tokenizer, config = _parts(family, folder, *pair.split("-"))
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():  # large enough that every weight matters, and that some sentences end
        for name, weight in model.named_parameters():
            if "embed_positions" not in name or "mbart" in family:
                weight.add_(torch.randn_like(weight) * (0.3 if weight.ndim > 1 else 0.02))
        for name, weight in model.named_parameters():
            if "encoder_attn.out" in name:
                weight.mul_(3)
            if "norm" in name and name.endswith("weight"):
                weight.mul_(torch.randn_like(weight).sign())  # or a tied output layer would repeat its input
        if family == "t5-gated":
            model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.5)
        model.lm_head.weight[config.eos_token_id] *= 0.7 if family == "nllb" else 2
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(std=0.1)
    model.generation_config.forced_eos_token_id = None
    if "marian" in family:
        model.generation_config.update(bad_words_ids=[[config.pad_token_id]], renormalize_logits=True)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if family == "t5-gated":  # as its published files have it
        saved = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(saved | {"tie_word_embeddings": False}))
    return folder


def _pieces(path, size):
    model = io.BytesIO()
    options = {"vocab_size": size, "hard_vocab_limit": False, "character_coverage": 1, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(SENTENCES * 2), model_writer=model, **options)
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(processor.id_to_piece(n), processor.get_score(n)) for n in range(3, len(processor))]


def _numbered(path, tokens):
    path.write_text(json.dumps(numbers := {token: n for n, token in enumerate(dict.fromkeys(tokens))}))
    return numbers


def _parts(family, folder, source, target):
    spm, vocab = folder / "source.spm", folder / "vocab.json"
    scored = _pieces(spm, 70)
    pieces = [piece for piece, _ in scored]
    if family.startswith("t5"):
        tokenizer = transformers.T5Tokenizer([("<pad>", 0), ("</s>", 0), ("<unk>", 0), *scored], extra_ids=0)
        tasks = {f"translation_{source}_to_{target}": {"prefix": "Children sit in a river "}}
        gated = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family == "t5-gated" else {}
        sizes = {"d_model": 32, "d_kv": 12, "d_ff": 48, "num_layers": 2, "num_heads": 2}
        reach = {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 12}
        return tokenizer, transformers.T5Config(
            vocab_size=len(tokenizer) + 4,
            decoder_start_token_id=0,
            task_specific_params=tasks,
            **sizes,
            **reach,
            **gated,
        )
    if family.startswith("marian"):
        written = [piece for piece, _ in _pieces(folder / "target.spm", 55)]
        codes = [">>deu<<", ">>nld<<", ">>cmn_Hans<<", ">>cmn_Hant<<"] * (family == "marian-many")
        pad = len(_numbered(vocab, ["</s>", "<unk>", *pieces, *written, *codes, "<pad>"])) - 1
        files = map(str, (spm, folder / "target.spm", vocab))
        tokenizer = transformers.MarianTokenizer(*files, source_lang=source, target_lang="mul" if codes else target)
        ids = {"vocab_size": pad + 1, "pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
        return tokenizer, transformers.MarianConfig(activation_function="swish", **ids, **SIZES)
    if family == "m2m100":
        size = len(_numbered(vocab, [*SPECIAL, *pieces])) + 108
        return transformers.M2M100Tokenizer(str(vocab), str(spm)), transformers.M2M100Config(vocab_size=size, **SIZES)
    if family == "nllb":
        letters = sorted({*"".join(pieces)})
        codes = ["eng_Latn", "deu_Latn", "zho_Hans", "zho_Hant", "arb_Arab", "ary_Arab"]
        numbers = {token: n for n, token in enumerate([*SPECIAL, *letters])}
        tokenizer = transformers.NllbTokenizer(numbers, [], extra_special_tokens=codes)
        return tokenizer, transformers.M2M100Config(vocab_size=len(tokenizer), **SIZES)
    codes = ["de_DE", "en_XX", "ro_RO", "zh_CN", "ar_AR"]
    kind = transformers.MBartTokenizer if family == "mbart" else transformers.MBart50Tokenizer
    tokenizer = kind([*((token, 0.0) for token in SPECIAL), *scored, *((code, 0.0) for code in [*codes, "<mask>"])])
    return tokenizer, transformers.MBartConfig(vocab_size=len(tokenizer), decoder_start_token_id=2, **SIZES)
