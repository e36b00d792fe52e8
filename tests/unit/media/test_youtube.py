import pytest
from sample_videos import number_on, numbered_video, video_site

from vidgloss.errors import UserError
from vidgloss.media.decoding import Frames, Sound, Source, decode
from vidgloss.media.faults import PAST_THE_END
from vidgloss.media.ffmpeg import find_cutting_ffmpeg
from vidgloss.media.listings import WantedClip
from vidgloss.media.youtube import Refusal, Verdict, classify, download
from vidgloss.settings.video import DownloadSettings

BLOCKED, PASSING, GONE = Verdict.BLOCKED, Verdict.PASSING, Verdict.GONE


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("Video unavailable. This content isn't available, try again later.", BLOCKED),
        ("Video unavailable. The current session has been rate-limited by YouTube for up to an hour.", BLOCKED),
        ("Sign in to confirm you’re not a bot. Use --cookies-from-browser or --cookies", BLOCKED),
        ("Video unavailable. YouTube is requiring a captcha challenge before playback", BLOCKED),
        ("Video unavailable. This content isn’t available.", PASSING),
        ("Unable to download webpage: HTTP Error 429: Too Many Requests", PASSING),
        ("unable to download video data: HTTP Error 403: Forbidden", PASSING),
        ("unable to download video data: HTTP Error 404: Not Found", PASSING),
        ("Requested format is not available. Use --list-formats for a list of available formats", PASSING),
        ("Video unavailable. Some wording that is new", PASSING),
        ("Private video. Sign in if you've been granted access to this video", GONE),
        ("Video unavailable", GONE),
        ("Video unavailable. This video has been removed by the uploader", GONE),
        ("This video is no longer available due to a copyright claim by someone", GONE),
        ("The YouTube account associated with this video has been terminated.", GONE),
        ("Sign in to confirm your age. This video may be inappropriate for some users.", GONE),
        ("The uploader has not made this video available in your country", GONE),
    ],
)
def test_refusals_are_classified_by_their_wording_and_not_by_the_id(message, verdict):
    for video in ("abcdefghijk", "copyright-1", "captcha_429"):
        assert classify(f"[youtube] {video}: {message}").verdict is verdict


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    path = numbered_video(tmp_path_factory.mktemp("site") / "a.mp4", 12, "-movflags", "faststart", tone=440)
    with video_site({"-a_b": path.read_bytes(), "broken": path.read_bytes()[: path.stat().st_size // 2]}) as (url, _):
        yield url


def fetch(target, url, video, *span, cookies=None):
    settings = DownloadSettings(url=url, pause_seconds=0, retries=0, cookies=cookies, skip_failed=False)
    download(WantedClip("clip", video, *span), target, settings, 60)
    return [number_on(frame) for frame in decode(Source("clip", target), Frames(25))]


def test_yt_dlp_cuts_exactly_between_keyframes_and_leaves_the_cookies_alone(url, tmp_path, each_ffmpeg):
    cookies = tmp_path / "cookies.txt"
    cookies.write_text("# Netscape HTTP Cookie File\n")
    assert fetch(tmp_path / "clip.mp4", url, "-a_b", 5, 7, cookies=cookies) == list(range(125, 175))
    assert sum(map(len, decode(Source("clip", tmp_path / "clip.mp4"), Sound()))) == pytest.approx(32_000, abs=800)
    assert cookies.read_text() == "# Netscape HTTP Cookie File\n"


@pytest.mark.parametrize(("span", "frames"), [((), range(300)), ((9, 19), range(225, 300))])
def test_a_whole_video_and_a_clip_that_outlasts_it_arrive(url, tmp_path, span, frames):
    assert fetch(tmp_path / "clip.mp4", url, "-a_b", *span) == list(frames)


@pytest.mark.parametrize(
    ("video", "span", "verdict", "reason"),
    [("-a_b", (20, 30), GONE, PAST_THE_END), ("broken", (0, 10), PASSING, "download failed")],
)
def test_a_reported_success_without_the_frames_is_refused(url, tmp_path, video, span, verdict, reason):
    with pytest.raises(Refusal) as caught:
        fetch(tmp_path / "clip.mp4", url, video, *span)
    assert (caught.value.verdict, caught.value.reason) == (verdict, reason)
    assert not (tmp_path / "clip.mp4").exists()


@pytest.mark.parametrize(("version", "is_used"), [("8.1", False), ("n8.1.2", False), ("8.0.1", True), ("8.10", True)])
def test_an_ffmpeg_that_breaks_sections_is_passed_over(tmp_path, monkeypatch, version, is_used):
    (program := tmp_path / "ffmpeg").write_text(f"#!/bin/sh\necho ffmpeg version {version} Copyright\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (find_cutting_ffmpeg() == str(program)) == is_used


def test_cookies_in_another_format_are_named_and_not_shown(url, tmp_path):
    (tmp_path / "cookies.json").write_text('[{"value": "secret"}]')
    with pytest.raises(UserError, match="cookies.json is not a cookies.txt file") as caught:
        fetch(tmp_path / "clip.mp4", url, "-a_b", 0, 1, cookies=tmp_path / "cookies.json")
    assert "secret" not in str(caught.value)
