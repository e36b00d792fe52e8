"""From a translator of transformers' to the shape and weights of `PretrainedTranslator`."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from vidgloss.settings.pretrained import Prompts, Shape, Stack

Named = Iterator[tuple[str, Tensor]]
MOST_POSITIONS = 1024


def converted(model: Any, revision: str, prompts: Prompts) -> tuple[Shape, dict[str, Tensor]]:
    """Token ids are still the model's own."""
    embedding, output = model.get_encoder().embed_tokens.weight, model.lm_head.weight
    tied = output is embedding or torch.equal(output, embedding)
    is_t5 = hasattr(model.get_encoder(), "block")
    fields, weights = (_t5_shape(model), dict(_t5(model))) if is_t5 else (_bart_shape(model), dict(_bart(model)))
    weights |= {"embedding": embedding} | ({} if tied else {"output": output})
    shape = Shape(revision=revision, prompts=prompts, width=model.config.d_model, tied=tied, **fields)
    return shape, {name: weight.detach() for name, weight in weights.items()}


def _joined(name: str, *modules: nn.Module) -> Named:
    """The weights, and any biases, of modules that become one."""
    for part, _ in modules[0].named_parameters():
        parts: list[Tensor] = [module.get_parameter(part) for module in modules]
        yield f"{name}.{part}", torch.cat(parts) if len(parts) > 1 else parts[0]


def _t5_shape(model: Any) -> dict[str, Any]:
    config = model.config
    sizes = {"heads": config.num_heads, "inner_width": config.num_heads * config.d_kv, "feed_forward": config.d_ff}
    return {
        "encoder": Stack(layers=config.num_layers, **sizes),
        "decoder": Stack(layers=config.num_decoder_layers, **sizes),
        "activation": config.dense_act_fn,
        "epsilon": config.layer_norm_epsilon,
        "gated": config.is_gated_act,
        "plain": True,
        "output_scale": config.d_model**-0.5 if config.scale_decoder_outputs else 1,
        "reach": config.relative_attention_max_distance,
    }


def _t5(model: Any) -> Named:
    reach, root = model.config.relative_attention_max_distance, model.config.d_kv**0.5
    for side, stack in (("encoder", model.encoder), ("decoder", model.decoder)):
        bias = stack.block[0].layer[0].SelfAttention.compute_bias(reach + 1, 2 * reach + 1)
        yield f"{side}.by_distance", bias[0, :, reach].clone()
        yield from _joined(f"{side}.norm", stack.final_layer_norm)
        for depth, block in enumerate(stack.block):
            name, (first, *reads, last) = f"{side}.layers.{depth}", block.layer
            own, dense = first.SelfAttention, last.DenseReluDense
            # T5's attention does not divide by the root of a head's width, and ours does.
            yield (
                f"{name}.attention.query_key_value.weight",
                torch.cat([own.q.weight * root, own.k.weight, own.v.weight]),
            )
            yield from _joined(f"{name}.attention.output", own.o)
            yield from _joined(f"{name}.around_attention.norm", first.layer_norm)
            for read in reads:
                yield f"{name}.read.query.weight", (cross := read.EncDecAttention).q.weight * root
                yield from _joined(f"{name}.read.key_value", cross.k, cross.v)
                yield from _joined(f"{name}.read.output", cross.o)
                yield from _joined(f"{name}.around_read.norm", read.layer_norm)
            expand = (dense.wi_0, dense.wi_1) if model.config.is_gated_act else (dense.wi,)
            yield from _joined(f"{name}.feed_forward.expand", *expand)
            yield from _joined(f"{name}.feed_forward.contract", dense.wo)
            yield from _joined(f"{name}.around_feed_forward.norm", last.layer_norm)


def _bart_shape(model: Any) -> dict[str, Any]:
    config, encoder = model.config, model.get_encoder()
    stacks = {
        side: Stack(
            layers=getattr(config, f"{side}_layers"),
            heads=getattr(config, f"{side}_attention_heads"),
            inner_width=config.d_model,
            feed_forward=getattr(config, f"{side}_ffn_dim"),
        )
        for side in ("encoder", "decoder")
    }
    return stacks | {
        "activation": config.activation_function,
        "pre_norm": hasattr(encoder, "layer_norm"),
        "embedding_norm": hasattr(encoder, "layernorm_embedding"),
        "embedding_scale": config.d_model**0.5 if config.scale_embedding else 1,
        "positions": min(config.max_position_embeddings, MOST_POSITIONS),
    }


def _bart(model: Any) -> Named:
    count = min(model.config.max_position_embeddings, MOST_POSITIONS)
    yield "output_bias", getattr(model, "final_logits_bias", torch.zeros(1, model.config.vocab_size))[0]
    for side, stack in (("encoder", model.get_encoder()), ("decoder", model.get_decoder())):
        table, first = stack.embed_positions, getattr(stack.embed_positions, "offset", 0)
        yield f"{side}.positions", (table.weight if isinstance(table, nn.Embedding) else table.weights)[first:][:count]
        for ours, theirs in (("norm", "layer_norm"), ("first_norm", "layernorm_embedding")):
            if hasattr(stack, theirs):
                yield from _joined(f"{side}.{ours}", getattr(stack, theirs))
        for depth, layer in enumerate(stack.layers):
            name, own = f"{side}.layers.{depth}", layer.self_attn
            yield from _joined(f"{name}.attention.query_key_value", own.q_proj, own.k_proj, own.v_proj)
            yield from _joined(f"{name}.attention.output", own.out_proj)
            yield from _joined(f"{name}.around_attention.norm", layer.self_attn_layer_norm)
            if cross := getattr(layer, "encoder_attn", None):
                yield from _joined(f"{name}.read.query", cross.q_proj)
                yield from _joined(f"{name}.read.key_value", cross.k_proj, cross.v_proj)
                yield from _joined(f"{name}.read.output", cross.out_proj)
                yield from _joined(f"{name}.around_read.norm", layer.encoder_attn_layer_norm)
            yield from _joined(f"{name}.feed_forward.expand", layer.fc1)
            yield from _joined(f"{name}.feed_forward.contract", layer.fc2)
            yield from _joined(f"{name}.around_feed_forward.norm", layer.final_layer_norm)
