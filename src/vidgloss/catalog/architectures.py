"""Translators' architectures. A recipe names one as `architecture.kind`."""

from dataclasses import dataclass
from typing import Literal

from vidgloss.catalog.base import Catalog, Component


@dataclass(frozen=True, kw_only=True)
class Architecture(Component):
    """Its code is a subclass of `vidgloss.nn.network.Network`."""

    settings: str  # "module:name" of a subclass of `vidgloss.settings.recipes.ArchitectureSettings`. No torch there
    size: str = ""  # how tables state its size, such as "width {width}"
    # Pieces are shared by all the study's corpora. Words are one corpus's, so such a model is not pretrained.
    tokenizer: Literal["pieces", "words", "published"] = "pieces"
    replayable: bool = False  # its forward pass never reads a length on the host, and so can be a CUDA graph


ARCHITECTURES = Catalog("architecture", Architecture)
BUILT_IN = [
    Architecture(
        name="transformer",
        summary="An encoder and decoder of attention, with a Transformer or Conformer for video, or none",
        code="vidgloss.nn.transformer:Transformer",
        settings="vidgloss.settings.architectures:TransformerSettings",
        size="width {width}, {text_layers}+{decoder_layers} layers",
        replayable=True,
    ),
    Architecture(
        name="lstm",
        summary="LSTM encoders of text and video, and an LSTM decoder that attends to both",
        code="vidgloss.nn.lstm:LstmTranslator",
        settings="vidgloss.settings.architectures:LstmSettings",
        size="encoder width {encoder_width}, {layers}+{layers} layers",
        tokenizer="words",
    ),
    Architecture(
        name="pretrained",
        summary="A published T5, Marian, M2M-100, NLLB or mBART, whose decoder may also read the clip",
        code="vidgloss.nn.pretrained:PretrainedTranslator",
        settings="vidgloss.settings.pretrained:PretrainedSettings",
        size="{weights} at revision {revision}",
        tokenizer="published",
    ),
]
