from unicodedata import normalize

import pytest

from vidgloss.errors import UserError
from vidgloss.experiments.folders import VIDEO_SUFFIXES, fingerprint
from vidgloss.media.decoding import Source
from vidgloss.media.listings import WantedClip
from vidgloss.media.video_folder import NO_FILE, find_videos


def clip(youtube_id, start=20):
    return WantedClip(f"{youtube_id}_{start:06}_{start + 10:06}", youtube_id, start, start + 10)


def place(folder, name, content=b"video"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def test_clips_and_whole_videos_are_found_under_any_usual_name(tmp_path):
    expected = {
        clip("-a_B"): (place(tmp_path, "train/juggling/-a_B_000020_000030.MP4"), 0, 10),
        clip("-a_B", 50): (place(tmp_path, "-a_B.webm"), 50, 60),
        clip("Title"): (place(tmp_path, "My holiday. Part 2 [Title].mkv"), 20, 30),
        clip("MiXed"): (place(tmp_path, "mixed_000020_000030.mov"), 0, 10),
    }
    for name in ("._-a_B.webm", "-a_B.info.json", "-a_B.jpg", "gone.mp4.part", ".Trash/gone.mp4"):
        place(tmp_path, name, b"other")
    (tmp_path / "train/loop").symlink_to(tmp_path)
    found = find_videos([*expected, clip("gone")], tmp_path)
    assert found.pop(clip("gone").media_id).reason == NO_FILE
    assert found == {wanted.media_id: Source(wanted.media_id, *where) for wanted, where in expected.items()}


def test_ids_that_differ_only_in_case_are_not_confused(tmp_path):
    place(tmp_path, "abc.mp4")
    found = find_videos([clip("abc"), clip("ABC")], tmp_path)
    assert found[clip("ABC").media_id].reason == NO_FILE


@pytest.mark.parametrize(("of_ids", "of_files"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_encoded(tmp_path, of_ids, of_files):
    files = {"café": "café", "Café": "Café", "été/un": "été/un", "한국": "Title [한국]", "naïve": "NAÏVE"}
    paths = {normalize(of_ids, key): place(tmp_path, normalize(of_files, f"{stem}.mp4")) for key, stem in files.items()}
    found = find_videos([WantedClip(name, name) for name in paths], tmp_path)
    assert {name: source.path for name, source in found.items()} == paths


def test_two_files_for_one_clip_must_be_equal(tmp_path):
    first, _ = place(tmp_path, "a/abc.mp4"), place(tmp_path, "b/abc.mp4")
    assert find_videos([clip("abc")], tmp_path)[clip("abc").media_id].path == first
    place(tmp_path, "b/abc.mp4", b"other")
    with pytest.raises(UserError, match=r"a/abc.mp4 and .*b/abc.mp4 differ"):
        find_videos([clip("abc")], tmp_path)


def test_an_id_may_name_folders_too(tmp_path):
    files = {name: place(tmp_path, f"{name}.mp4", name.encode()) for name in ("clips/a/1", "clips/b/1")}
    found = find_videos([WantedClip(name, name) for name in ("a/1", "clips/b/1")], tmp_path / "clips")
    assert [source.path for source in found.values()] == list(files.values())


def test_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="is not a folder"):
        find_videos([clip("abc")], tmp_path / "absent")
    place(tmp_path, "holiday.mp4")
    with pytest.raises(UserError, match="such as holiday.mp4.*abc_000020_000030.mp4"):
        find_videos([clip("abc")], tmp_path)


def test_the_fingerprint_follows_the_videos_and_nothing_else(tmp_path):
    seen = [fingerprint(tmp_path / "videos", VIDEO_SUFFIXES)]
    for name, content in [("a.mp4", b"1"), ("deep/b.MOV", b"1"), ("deep/b.MOV", b"22")]:
        place(tmp_path / "videos", name, content)
        seen.append(fingerprint(tmp_path / "videos", VIDEO_SUFFIXES))
    assert len(set(seen)) == 4
    place(tmp_path / "videos", "notes.txt")
    (tmp_path / "videos/deep/b.MOV").unlink()
    assert fingerprint(tmp_path / "videos", VIDEO_SUFFIXES) == seen[1]
