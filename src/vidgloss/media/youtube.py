"""One attempt at one clip with yt-dlp, and what its refusals mean."""

import errno
import os
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
from enum import Enum, auto
from pathlib import Path

import requests.utils

from vidgloss.errors import UserError
from vidgloss.media.decoding import Frames, Source, decode
from vidgloss.media.faults import PAST_THE_END, MediaError
from vidgloss.media.ffmpeg import find_cutting_ffmpeg
from vidgloss.media.layout import stated_seconds
from vidgloss.media.listings import WantedClip
from vidgloss.settings.machine import allowed_threads
from vidgloss.settings.video import DownloadSettings

FAILED = "download failed"
UNAVAILABLE = "the video is unavailable"  # and YouTube does not say why
SIGN_IN = "the video needs a signed-in account"
CHECK_RATE = 5  # frames a second by which a download's length is measured
SHORTFALL_SECONDS = 1  # a video's sound may outlast its picture


class Verdict(Enum):
    BLOCKED = auto()  # stop everything
    PASSING = auto()  # try this clip again later
    GONE = auto()


class Refusal(MediaError):
    def __init__(self, verdict: Verdict, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.verdict = verdict


# The first match decides. Passing causes come first: a throttle's message can begin with "Video unavailable".
WORDINGS = [
    (r"try again later|rate.?limit|not a bot|captcha|unusual traffic|being blocked", Verdict.BLOCKED, FAILED),
    (r"HTTP Error (403|429|5\d\d)|timed out|temporar|content isn.t available", Verdict.PASSING, FAILED),
    (r"private video|video is private", Verdict.GONE, "the video is private"),
    (r"copyright", Verdict.GONE, "the video was taken down over copyright"),
    (r"account .*(terminated|closed)|closed their .*account", Verdict.GONE, "the uploader's account is closed"),
    (r"been removed|no longer available", Verdict.GONE, "the video was removed"),
    (r"confirm your age|age.restricted|members.only|channel's members", Verdict.GONE, SIGN_IN),
    (r"(available|blocked it) in your country", Verdict.GONE, "the video is not offered in this country"),
    (r"download webpage: HTTP Error (404|410)", Verdict.GONE, "the video was not found"),
    (r"(video unavailable|this video is (not |un)available)\.?$", Verdict.GONE, UNAVAILABLE),
]


def classify(message: str) -> Refusal:
    """What one of yt-dlp's error messages means. An unknown one is never taken as final."""
    wording = re.sub(r"^(ERROR: )?\[\S+\] \S+: ", "", message)  # the id in front could spell anything
    for pattern, verdict, reason in WORDINGS:
        if re.search(pattern, wording, re.IGNORECASE):
            return Refusal(verdict, reason, message)
    return Refusal(Verdict.PASSING, FAILED, message)


def download(clip: WantedClip, target: Path, settings: DownloadSettings, stall_seconds: float) -> None:
    """Write the clip to `target`, cut to the frame and checked by decoding it, or raise a `Refusal`."""
    with tempfile.TemporaryDirectory(prefix="vidgloss-") as name:
        scratch = Path(name)
        (scratch / "ffmpeg").symlink_to(Path(find_cutting_ffmpeg()).absolute())  # yt-dlp cuts only with one on PATH
        programs = os.pathsep.join([name, str(Path(sys.executable).parent), *os.get_exec_path()])  # and deno
        command = [sys.executable, "-m", "yt_dlp", *_options(clip, stall_seconds)]
        if settings.cookies:  # a copy, because yt-dlp writes to it
            command += ["--cookies", str(shutil.copyfile(settings.cookies, scratch / "cookies.txt"))]
        done = subprocess.run(
            [*command, "--", settings.url.replace("{id}", clip.youtube_id)],
            cwd=scratch,
            env={"SSL_CERT_FILE": _certificates(), **os.environ, "PATH": programs},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        errors = re.findall(r"^ERROR: (.*)", done.stderr, re.MULTILINE)
        if settings.cookies and any("Netscape" in error for error in errors):
            raise UserError(f"{settings.cookies} is not a cookies.txt file. Export the cookies in Netscape format.")
        for number in (errno.ENOSPC, errno.EDQUOT):  # no fault of the clip's, so it must not be left out
            if os.strerror(number) in done.stderr:
                raise OSError(number, os.strerror(number))
        files = sorted(scratch.glob("clip.*"))
        if done.returncode or len(files) != 1:
            raise classify(errors[-1].strip() if errors else f"yt-dlp gave no video (exit status {done.returncode})")
        _check_length(clip, files[0], stated_seconds(done.stderr), stall_seconds)
        shutil.move(files[0], target)


def _options(clip: WantedClip, stall_seconds: float) -> list[str]:
    options = ["--ignore-config", "--no-playlist", "--playlist-items=1", "--no-progress", "--output=clip.%(ext)s"]
    options += ["--format-sort=res:360,vcodec:h264,acodec:aac", "--merge-output-format=mp4"]  # encoders see 224 px
    options += [f"--socket-timeout={stall_seconds}", "--retries=1", "--extractor-retries=0"]  # ours are paced
    options += ["--abort-on-unavailable-fragments"]
    if clip.end is not None:
        threads = f"-threads {allowed_threads()}"
        # A stream copy would begin at an earlier keyframe, so the section is encoded afresh.
        options += [f"--download-sections=*{clip.start}-{clip.end}", "--force-keyframes-at-cuts"]
        options += [f"--downloader-args=ffmpeg_i:{threads} -rw_timeout {round(stall_seconds * 1e6)}"]
        options += [f"--downloader-args=ffmpeg_o:{threads} -c:v libx264 -preset veryfast -crf 18 -c:a aac -f mp4"]
    return options


def _certificates() -> str:
    """The wheel's ffmpeg looks for them only where Debian keeps them."""
    return ssl.get_default_verify_paths().cafile or requests.utils.DEFAULT_CA_BUNDLE_PATH


def _check_length(clip: WantedClip, path: Path, video_seconds: float | None, stall_seconds: float) -> None:
    """yt-dlp reports success also for a span past the video's end, and for a connection that broke off."""
    if video_seconds and clip.start >= video_seconds:
        raise Refusal(Verdict.GONE, PAST_THE_END, f"the video is {video_seconds:g} s long")
    try:
        seconds = sum(1 for _ in decode(Source(clip.media_id, path), Frames(CHECK_RATE), stall_seconds)) / CHECK_RATE
    except MediaError as error:
        raise Refusal(Verdict.PASSING, FAILED, f"what arrived is unusable: {error}") from None
    if clip.end is not None and seconds < min(clip.end, video_seconds or clip.end) - clip.start - SHORTFALL_SECONDS:
        raise Refusal(Verdict.PASSING, FAILED, f"only {seconds:g} s arrived")
