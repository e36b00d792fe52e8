"""How each data set's given features are named, and what it publishes. One importer reads them all."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Published:
    """Features that others made. What is None is as the catalogue has it for their encoder."""

    file: str = ""
    weights: str | None = None
    seconds_per_row: float | None = None  # of the rows that are kept
    step: int = 1  # of so many rows, the first is kept
    parts: tuple[str, ...] = ()  # the endings of a video's arrays, which are added


@dataclass(frozen=True)
class Naming:
    setting: str  # that holds the path
    published: dict[str, Published] = field(default_factory=dict)  # by encoder
    endings: tuple[str, ...] = ("",)  # after a video's id. The first that is found counts
    suffixes: tuple[str, ...] | None = None  # of the files in a folder, if not all kinds count
    read_as: str = "float16"  # as they are stored, unless they may have to be added
    strict: bool = False  # whether a damaged array stops the import, or only leaves its clip out
    absent: str = "no features given"  # the reasons that a store records
    empty: str = "features are unreadable, empty or not finite"


NOT_IN_MAD = "it is not in MAD's features file"

NAMINGS = {
    "own": Naming("video.path"),
    # VATEX publishes about 32 rows a clip.
    "vatex": Naming("vatex.video.path", {"i3d": Published(weights="VATEX's", seconds_per_row=1.25, step=4)}),
    "mad": Naming(
        "mad.features",
        {
            "clip-l14": Published("CLIP_L14_frames_features_5fps.h5"),
            "clip-b32": Published("CLIP_B32_frames_features_5fps.h5"),
        },
        strict=True,
        absent=NOT_IN_MAD,
        empty=NOT_IN_MAD,
    ),
    # As BMT (Iashin and Rahtu 2020) has them: video, then audio. One folder may hold both streams.
    "captions": Naming(
        "the stream's path",
        {
            "i3d": Published(
                "i3d_25fps_stack64step64_2stream_npy", "BMT's: RGB plus PWC-Net flow", parts=("_rgb", "_flow")
            ),
            "vggish": Published("vggish_npy", "BMT's"),
        },
        endings=("_{encoder}", ""),
        suffixes=(".npy",),
        read_as="float32",
        strict=True,  # or damaged sound would pass for silence
        empty="features are empty",
    ),
}
