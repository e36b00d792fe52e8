"""LoRA, by peft: small adapters are trained beside frozen layers, and then added into them."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

GAIN = 16  # of an adapter's output, times its rank's root and its layer's size


@contextmanager
def adapted(network: nn.Module, rank: int | None) -> Iterator[None]:
    """Meanwhile only adapters of this rank, and the video's weights, learn. Afterwards the network is plain again."""
    if rank is None:
        yield
        return
    from peft import LoraConfig, LoraModel

    layers = {n: m for n, m in network.named_modules() if isinstance(m, nn.Linear) and "video" not in n}
    # As in full fine-tuning, a layer changes in proportion to the size of its weights.
    alphas = {name: GAIN * layer.weight.detach().square().mean().sqrt().item() for name, layer in layers.items()}
    config = LoraConfig(r=rank, target_modules=list(layers), alpha_pattern=alphas, use_rslora=True)
    tuner = LoraModel(network, config, "default")
    for name, weight in network.named_parameters():
        weight.requires_grad |= "video" in name
    yield
    tuner.merge_and_unload()
