"""The clips downloaded so far, shared by all shards and studies, and the passes that add to them.

A clip is `<name>.mp4` once it is whole. Until then, `<name>.json` says what happened at the last attempt.
"""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from tqdm import tqdm

from vidgloss.artifacts.files import atomic_file, digest, read_metadata, write_metadata
from vidgloss.errors import UserError
from vidgloss.media.decoding import Source
from vidgloss.media.listings import WantedClip, Whereabouts
from vidgloss.media.youtube import FAILED, SIGN_IN, UNAVAILABLE, Refusal, Verdict, download
from vidgloss.settings.video import DownloadSettings

logger = logging.getLogger(__name__)

VERSION = 1
FAILURES_IN_A_ROW = 10  # by then the fault lies with the connection, not with the clips
UPDATE = "pip install --upgrade 'yt-dlp[default,deno]'"  # the extra brings the matching yt-dlp-ejs
NOTHING_LOST = "Nothing is lost: run the same command later, and downloading resumes where it stopped."


class Downloads:
    def __init__(self, cache: Path, settings: DownloadSettings, stall_seconds: float) -> None:
        if settings.cookies and not settings.cookies.is_file():
            raise UserError(f"{settings.cookies} does not exist. Correct video.download.cookies, or set it to null.")
        self.folder = cache / digest(settings.url)[:8]  # what one site lacks says nothing about another
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings, self.stall_seconds = settings, stall_seconds
        self._blocks_before = self._blocks()

    def first_pass(self, clips: Sequence[WantedClip]) -> None:
        """Try once each clip that was never tried."""
        failures: dict[WantedClip, Refusal] = {}  # the latest, in a row, that give no lasting cause
        for clip in tqdm([clip for clip in clips if self.state(clip) is None], unit="clip", disable=None):
            self._attempt(clip)
            state = self.state(clip)
            if isinstance(state, Refusal) and state.reason in (FAILED, UNAVAILABLE):
                failures[clip] = state
            else:
                failures.clear()
            if len(failures) == FAILURES_IN_A_ROW:
                for failed, refusal in failures.items():  # so many "unavailable" videos are a block in disguise
                    self._record(failed, Refusal(Verdict.PASSING, FAILED, refusal.detail))
                raise UserError(
                    f"{len(failures)} downloads in a row failed, the last with: {failures[clip].detail}\n"
                    f"Check the network, and update yt-dlp with its helpers: {UPDATE}\n{NOTHING_LOST}"
                )

    def last_pass(self, clips: Sequence[WantedClip]) -> Whereabouts:
        """Try again whatever failed for a passing or unknown reason, and account for every clip."""
        for retry in range(self.settings.retries + 1):
            pending = list(filter(self._is_pending, clips))
            if pending and retry:
                time.sleep(self.settings.pause_seconds * 2 ** min(retry, 6))
            for clip in pending:
                self._attempt(clip)
        if (pending := list(filter(self._is_pending, clips))) and not self.settings.skip_failed:
            raise UserError(
                f"{len(pending)} of {len(clips)} clips failed for a passing or unknown reason, such as "
                f"{pending[0].media_id}: {self.state(pending[0])}.\nThey are not recorded as gone; {self.folder} has a "
                f".json file for each. {NOTHING_LOST} To go on without them, set video.download.skip_failed to true."
            )
        return {clip.media_id: state for clip in clips if (state := self.state(clip))}

    def state(self, clip: WantedClip) -> Source | Refusal | None:
        """The clip's file, or the last refusal, or None if it is yet to be tried."""
        if (video := self._path(clip, ".mp4")).exists():
            return Source(clip.media_id, video, 0, clip.seconds)
        if not (note := self._path(clip, ".json")).exists():
            return None
        record = read_metadata(note, "failed download", VERSION)
        if record["reason"] == SIGN_IN and self.settings.cookies and not record["with_cookies"]:
            return None
        return Refusal(Verdict.GONE if record["gone"] else Verdict.PASSING, record["reason"], record["message"])

    def _is_pending(self, clip: WantedClip) -> bool:
        state = self.state(clip)
        return state is None or (isinstance(state, Refusal) and state.verdict is not Verdict.GONE)

    def _path(self, clip: WantedClip, suffix: str) -> Path:
        span = "" if clip.end is None else f"_{clip.start:06g}_{clip.end:06g}"
        return self.folder / f"{quote(clip.youtube_id, safe='')}{span}{suffix}"  # an id may spell a path

    def _attempt(self, clip: WantedClip) -> None:
        self._await_turn()
        try:
            with atomic_file(self._path(clip, ".mp4")) as temporary:
                download(clip, temporary, self.settings, self.stall_seconds)
            self._path(clip, ".json").unlink(missing_ok=True)
        except Refusal as refusal:
            if refusal.verdict is Verdict.BLOCKED:
                with (self.folder / "blocks.log").open("a", encoding="utf-8") as log:
                    log.write(f"{time.asctime()} {refusal.detail}\n")
                raise UserError(f"The site is blocking downloads: {refusal.detail}\n{NOTHING_LOST}") from None
            logger.warning("%s: %s", clip.media_id, refusal)
            self._record(clip, refusal)

    def _record(self, clip: WantedClip, refusal: Refusal) -> None:
        record = {"gone": refusal.verdict is Verdict.GONE, "reason": refusal.reason, "message": refusal.detail}
        attempt = {"time": time.asctime(), "with_cookies": bool(self.settings.cookies)}
        write_metadata(self._path(clip, ".json"), "failed download", VERSION, {**record, **attempt})

    def _await_turn(self) -> None:
        """Return one pause after the last turn of any job, unless one of them has been blocked meanwhile."""
        with FileLock(self.folder / ".pace.lock"):
            turn = self.folder / ".last-turn"
            if turn.exists() and self._blocks() == self._blocks_before:
                elapsed = max(0, time.time() - turn.stat().st_mtime)
                time.sleep(max(0, self.settings.pause_seconds - elapsed))
            if self._blocks() != self._blocks_before:
                raise UserError(f"The site is blocking downloads: see {self.folder / 'blocks.log'}. {NOTHING_LOST}")
            turn.touch()

    def _blocks(self) -> int:
        """A number that grows whenever a job is blocked."""
        log = self.folder / "blocks.log"
        return log.stat().st_size if log.exists() else 0
