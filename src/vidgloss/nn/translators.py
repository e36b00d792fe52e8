"""From a recipe's architecture to a network, and from a parent's weights to a child's."""

from collections.abc import Mapping

from torch import Tensor

from vidgloss.errors import UserError
from vidgloss.nn.lstm import LstmTranslator
from vidgloss.nn.transformer import Transformer
from vidgloss.settings.recipes import LstmSettings, TransformerSettings

Network = Transformer | LstmTranslator


def build_network(settings: TransformerSettings | LstmSettings, vocabulary: int, video_width: int | None) -> Network:
    if settings.kind == "transformer":
        return Transformer(settings, vocabulary, video_width)
    assert video_width, "the LSTM baseline always reads video"
    return LstmTranslator(settings, vocabulary, video_width)


def inherit_weights(network: Network, parent: Mapping[str, Tensor], parent_name: str) -> None:
    """Start from a parent's weights.

    The video parts keep their initial weights where the parent has none, and so does the projection
    where the parent read features of another width. All else must match.
    """
    own, inherited = network.state_dict(), dict(parent)
    projection = "video_projection.weight"
    if projection in own and projection in parent and own[projection].shape != parent[projection].shape:
        inherited = {name: weight for name, weight in parent.items() if not name.startswith("video_projection.")}
    differing = [name for name, weight in inherited.items() if name not in own or own[name].shape != weight.shape]
    differing += [name for name in own if name not in inherited and "video" not in name]
    if differing:
        raise UserError(
            f"This model cannot start from {parent_name}: they differ in {differing[0]}. Give both recipes the same "
            "text encoder and decoder, for example under translation.recipes.transformers."
        )
    network.load_state_dict(inherited, strict=False)
