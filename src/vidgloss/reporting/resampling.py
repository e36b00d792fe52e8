"""The unit of every table's intervals and tests, which is the video, and the notes that say so."""

from vidgloss.corpora.vatex import CLIP_ID
from vidgloss.evaluation.statistics import fewest_groups
from vidgloss.settings.tables import StatisticsSettings


def video_of(clip: str, corpus: str) -> str:
    """The video of a clip that `clip_of` names. VATEX's media are themselves cut from YouTube videos."""
    media = clip.rsplit(" ", 2)[0]
    return match[1] if corpus == "vatex" and (match := CLIP_ID.fullmatch(media)) else media


def intervals_note(settings: StatisticsSettings, sample: str) -> str:
    """`sample` is what was resampled, such as "30 test videos"."""
    confidence = 100 * settings.confidence
    return f"Brackets hold {confidence:g}% intervals, from {settings.resamples:,} resamples of the {sample}."


def untested_note(level: float, units: str = "videos") -> str:
    return (
        f"too few {units}: a test at p < {level:g} needs at least {fewest_groups(level)}, because fewer often all "
        "favour one system by chance."
    )
