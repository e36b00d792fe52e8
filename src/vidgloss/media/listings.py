"""What passes between the stages that turn clips into features: the clips wanted, and where each one lies."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from vidgloss.artifacts.files import digest, read_metadata, write_metadata
from vidgloss.experiments.folders import is_still
from vidgloss.media.decoding import MediaError, Source

VERSION = 1

# By media id: the file that holds a clip (its video, or later its rows), or why there is none.
Whereabouts = dict[str, Source | MediaError]


@dataclass(frozen=True)
class WantedClip:
    """A span of a YouTube video in seconds, or all of it. A user's own video has its name as both ids."""

    media_id: str
    youtube_id: str
    start: float = 0
    end: float | None = None

    @property
    def seconds(self) -> float | None:
        return None if self.end is None else self.end - self.start


def in_shard(media_id: str, shard: int, shards: int) -> bool:
    """A clip's shard does not depend on the other clips."""
    return int(digest(media_id), 16) % shards == shard


def composed(name: str) -> str:
    """With each accented letter as one character. macOS saves it in file names as two."""
    return unicodedata.normalize("NFC", name)


def _plain(name: str) -> str:
    """Composed, and without an image's suffix: features are often named like "dog.jpg.npy"."""
    return composed(name.rpartition(".")[0] if is_still(name) else name)


def name_of(path: PurePath, ids: Container[str]) -> str:
    """A file's stem, with as many of its folders as an id such as "day1/take2" has. `ids` are `composed`."""
    parts = (*path.parent.parts, path.stem)
    endings = (PurePath(*parts[first:]).as_posix() for first in range(len(parts) - 1))
    return next((ending for ending in endings if composed(ending) in ids or _plain(ending) in ids), path.stem)


def match_names(clips: Sequence[WantedClip], names: Iterable[str]) -> dict[str, list[str]]:
    """For each media id and YouTube id of `clips`, those of `names` that stand for it.

    A name is an id, or yt-dlp's "Title [id]". Ids are case-sensitive, so one in another letter case, with its
    accents encoded otherwise or with an image's suffix, counts only if it fits a single id, which has no closer match.
    """
    ids = {name for clip in clips for name in (clip.media_id, clip.youtube_id)}
    matches: dict[str, list[str]] = {}
    unmatched = list(names)
    spellings: list[Callable[[str], str]] = [str, composed, _plain, lambda name: _plain(name).lower()]
    for spell in spellings:
        lookalikes = Counter(map(spell, ids))
        by_spelling = {spell(name): name for name in ids if lookalikes[spell(name)] == 1}
        found: dict[str | None, list[str]] = defaultdict(list)
        for name in unmatched:
            bare = re.sub(r".*\[([\w-]+)\]$", r"\1", spell(name))
            found[by_spelling.get(spell(name)) or by_spelling.get(bare)].append(name)
        unmatched = found[None]
        matches = {key: stems for key, stems in found.items() if key} | matches
    return matches


def write_wanted(path: Path, clips: Iterable[WantedClip]) -> None:
    write_metadata(path, "list of clips", VERSION, {"clips": [asdict(clip) for clip in clips]})


def read_wanted(path: Path) -> list[WantedClip]:
    return [WantedClip(**clip) for clip in read_metadata(path, "list of clips", VERSION)["clips"]]


def write_whereabouts(path: Path, clips: Mapping[str, Source | MediaError], precision: str | None = None) -> None:
    fields: dict[str, dict[str, object]] = {"missing": {}, "found": {}}
    for media_id, place in clips.items():
        if isinstance(place, MediaError):
            fields["missing"][media_id] = {"reason": place.reason, "detail": place.detail}
        else:
            fields["found"][media_id] = {"path": str(place.path), "start": place.start, "end": place.end}
    write_metadata(path, "record of clips", VERSION, {**fields, "precision": precision} if precision else fields)


def precision_of_rows(path: Path) -> str | None:
    """That of the rows which a record of clips lists, if it states one."""
    return read_metadata(path, "record of clips", VERSION).get("precision")


def read_whereabouts(path: Path) -> Whereabouts:
    fields = read_metadata(path, "record of clips", VERSION)
    found = {name: Source(name, Path(at["path"]), at["start"], at["end"]) for name, at in fields["found"].items()}
    return {**found, **{name: MediaError(**why) for name, why in fields["missing"].items()}}
