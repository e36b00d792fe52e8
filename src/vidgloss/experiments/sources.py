"""Where each published file comes from, and where the user may have put it."""

import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vidgloss.settings import multi30k

MULTI30K = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/"
VATEX = "https://eric-xw.github.io/vatex-website/data/"
BMT = "https://a3s.fi/swift/v1/AUTH_a235c0f452d648828f745589cde1219a/bmt/"

MAD_ANNOTATIONS = "MAD_train.json"
OPENSUBTITLES_ENGLISH = "OpenSubtitles.en-zh_cn.en"
OPENSUBTITLES_CHINESE = "OpenSubtitles.en-zh_cn.zh_cn"
MSRVTT_NAMES = ("train_val_videodatainfo.json", "MSRVTT_data.json")  # the official file, and its repackaged copy


@dataclass(frozen=True)
class Source:
    url: str
    md5: str | None = None
    # The entries of each JSON file, or the lines of each text file, that a download must hold.
    counts: tuple[tuple[str, int], ...] = ()


# By path under resources/.
SOURCES = {
    "vatex/vatex_training_v1.0.json": Source(
        VATEX + "vatex_training_v1.0.json", counts=(("vatex_training_v1.0.json", 25_991),)
    ),
    "vatex/vatex_validation_v1.0.json": Source(
        VATEX + "vatex_validation_v1.0.json", counts=(("vatex_validation_v1.0.json", 3_000),)
    ),
    "opensubtitles/en-zh_cn.txt.zip": Source(
        "https://object.pouta.csc.fi/OPUS-OpenSubtitles/v2018/moses/en-zh_cn.txt.zip",
        counts=((OPENSUBTITLES_ENGLISH, 11_203_286), (OPENSUBTITLES_CHINESE, 11_203_286)),
    ),
    "msrvtt/msrvtt_data.zip": Source("https://github.com/ArrowLuo/CLIP4Clip/releases/download/v0.0/msrvtt_data.zip"),
    "activitynet/captions.zip": Source(
        "https://cs.stanford.edu/people/ranjaykrishna/densevid/captions.zip",
        counts=(("train.json", 10_009), ("val_1.json", 4_917), ("val_2.json", 4_885)),
    ),
    "activitynet/i3d_25fps_stack64step64_2stream_npy.zip": Source(
        BMT + "i3d_25fps_stack64step64_2stream_npy.zip", md5="d7266e440f8c616acbc0d8aaa4a336dc"
    ),
    "activitynet/vggish_npy.zip": Source(BMT + "vggish_npy.zip", md5="9a654ad785e801aceb70af2a5e1cffbe"),
    "glove/glove.840B.300d.zip": Source(BMT + "glove.840B.300d.zip", md5="2ffafcc9f9ae46fc8c95f32372976137"),
    **{
        f"multi30k/{path}": Source(MULTI30K + path, counts=((PurePosixPath(path).name, part.lines),))
        for name, part in multi30k.PARTS.items()
        for path in multi30k.paths_of(name, part.languages)
    },
}


def locate(download: Path, *names: str) -> Path:
    """The file that holds one of `names`: itself or a zip file in the folder of `download`, or else `download`."""
    folder = download.parent
    for name in names:
        if (folder / name).exists():
            return folder / name
    if not download.exists():
        for archive in filter(zipfile.is_zipfile, sorted(folder.glob("*.zip"))):
            with zipfile.ZipFile(archive) as opened:
                if any(PurePosixPath(member).name in names for member in opened.namelist()):
                    return archive
    return download
