"""An architecture, an encoder and a metric. Planning reads this file, so it imports no torch."""

from vidgloss.catalog.architectures import Architecture
from vidgloss.catalog.encoders import EncoderEntry
from vidgloss.catalog.metrics import Metric
from vidgloss.settings.recipes import ArchitectureSettings


class GruSettings(ArchitectureSettings):
    width: int = 64

    @property
    def uses_video(self) -> bool:
        return True


COMPONENTS = [
    Architecture(
        name="gru",
        summary="A GRU decoder that starts from the mean of the words and of the frames",
        code="vidgloss_example.gru:Gru",
        settings="vidgloss_example:GruSettings",
        size="width {width}",
    ),
    EncoderEntry(
        name="colour",
        summary="The mean red, green and blue of a frame every 0.5 s",
        code="vidgloss_example.colour:Colour",
        width=3,
        seconds_per_row=0.5,
    ),
    Metric(
        name="exact",
        heading="Exact",
        summary="The per cent of translations that equal a reference.",
        code="vidgloss_example.exact:Exact",
    ),
]
