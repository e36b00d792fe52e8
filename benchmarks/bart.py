"""The text model, with its weights, as transformers' BART and as a CTranslate2 translator."""

import re
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

from vidgloss.artifacts.tokens import END, START, UNKNOWN
from vidgloss.errors import UserError
from vidgloss.nn.network import Network
from vidgloss.nn.transformer import Transformer
from vidgloss.settings.architectures import TransformerSettings
from vidgloss.settings.recipes import TranslationRecipe

POSITION_OFFSET = 2  # BART leaves the first rows of its tables unused
RENAMED = {
    r"^text_encoder": "encoder",
    r"^decoder": "decoder.layers",
    r"^positions": "decoder.positions",
    r"^embedding": "shared",
    r"positions\.table": "embed_positions",
    r"positions\.norm": "layernorm_embedding",
    r"around_attention\.norm": "self_attn_layer_norm",
    r"around_reads\.text\.norm": "encoder_attn_layer_norm",
    r"around_feed_forward\.norm": "final_layer_norm",
    r"attention": "self_attn",
    r"reads\.text": "encoder_attn",
    r"feed_forward\.expand": "fc1",
    r"feed_forward\.contract": "fc2",
    r"output": "out_proj",
}


def as_bart(network: Network, recipe: TranslationRecipe) -> Any:
    from transformers import BartConfig, BartForConditionalGeneration

    size = recipe.architecture
    assert isinstance(size, TransformerSettings) and isinstance(network, Transformer)
    settings: dict[str, Any] = {
        "vocab_size": network.embedding.num_embeddings,
        "max_position_embeddings": size.max_positions,
        "d_model": size.width,
        "encoder_layers": size.text_layers,
        "decoder_layers": size.decoder_layers,
        **{f"{side}_attention_heads": size.heads for side in ("encoder", "decoder")},
        **{f"{side}_ffn_dim": size.feed_forward for side in ("encoder", "decoder")},
        "activation_function": "silu",
        "dropout": size.dropout,
        "scale_embedding": True,
        "pad_token_id": UNKNOWN,
        "bos_token_id": START,
        "decoder_start_token_id": START,
        "eos_token_id": END,
        "forced_eos_token_id": None,
    }
    bart = BartForConditionalGeneration(BartConfig(**settings))
    with torch.no_grad():
        for name, weight in network.state_dict().items():
            for ours, theirs in RENAMED.items():
                name = re.sub(ours, theirs, name)
            if "embed_positions" in name:
                weight = F.pad(weight, (0, 0, POSITION_OFFSET, 0))
            fused = name.split(".")[-2]  # such as key_value, which BART keeps as k_proj and v_proj
            parts = [f"{part[0]}_proj" for part in re.findall("query|key|value", fused)] or [fused]
            for part, piece in zip(parts, weight.chunk(len(parts)), strict=True):
                bart.model.get_parameter(name.replace(fused, part)).copy_(piece)
    return bart


def as_ctranslate2(bart: Any, folder: Path, device: torch.device, precision: str) -> Any:
    """Through CTranslate2's own converter. Its tokens are the ids, as text."""
    from ctranslate2 import Translator
    from ctranslate2.converters.transformers import BartLoader

    bart.config.normalize_before = False
    loader = BartLoader()
    spec = loader.get_model_spec(bart)
    loader.set_vocabulary(spec, [str(token) for token in range(bart.config.vocab_size)])
    spec.config.unk_token, spec.config.eos_token = str(UNKNOWN), str(END)
    spec.config.bos_token = spec.config.decoder_start_token = str(START)
    spec.validate()
    spec.optimize(precision)
    spec.save(str(folder))
    try:
        translator = Translator(str(folder), device.type, compute_type=precision, intra_threads=1)
        translator.translate_batch([[str(END)]], max_decoding_length=1)
    except RuntimeError as error:  # its wheel may want another version of CUDA than torch's
        raise UserError(f"CTranslate2 does not run on this {device.type} device: {error}") from None
    return translator
