import json
import zipfile
from dataclasses import dataclass

import pytest

from vidgloss.artifacts import files
from vidgloss.artifacts.files import read_json, read_metadata, read_metadata_as
from vidgloss.errors import UserError


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return tmp_path / "a.json"

    return save


def test_equal_keys_of_different_objects_and_the_deepest_nesting_are_read(saved):
    assert read_json(saved('\ufeff[{"v": 1}, {"v": {"v": 2}}]')) == [{"v": 1}, {"v": {"v": 2}}]
    deepest = "[" * 100 + '"[{"' + "]" * 100
    assert read_json(saved(deepest)) == json.loads(deepest)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"results": {"u": [], "v": [1], "v": [2]}}', "the key 'v' is given 2 times"),
        ("[" * 101 + "]" * 101, "nested more than 100 levels"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested more than 100 levels"),
        ("[" * 1_000_000, "nested more than 100 levels"),
        ('["\\ud83d\\ude00 whole", "cut \\ud83d"]', "half of a surrogate pair.*cut"),
        ("1" * 5000, "digits"),
        ('{\n"a": 1,', "not valid JSON: .*line 2"),
    ],
    ids=range(7),
)
def test_json_that_would_lose_data_or_crash_is_refused(saved, text, message):
    with pytest.raises(UserError, match=f"a.json.*{message}"):
        read_json(saved(text))


def test_the_limit_of_size_holds_inside_a_zip_file_too(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_JSON_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(saved(" " * 1000 + "1"), "a.json")
    for name in ("a.json", "a.zip"):
        with pytest.raises(UserError, match="1,001 bytes, and the limit is 1,000"):
            read_json(tmp_path / name, "a.json")


@pytest.mark.parametrize("version", [{}, {"version": None}, {"version": "1"}, {"version": [1]}])
def test_metadata_needs_a_version(saved, version):
    with pytest.raises(UserError, match="a.json is damaged: .*'version'"):
        read_metadata(saved({"format": "model", **version}), "model", 1)


def test_a_missing_field_of_metadata_is_named(saved):
    @dataclass
    class Store:
        rows: dict[str, int]

    path = saved({"format": "store", "version": 1, "rows": {"a": 2}})
    assert read_metadata(path, "store", 1) == {"rows": {"a": 2}}
    assert read_metadata_as(Store, path, "store", 1) == Store({"a": 2})
    with pytest.raises(UserError, match="a.json is damaged: it has no 'spec'"):
        read_metadata(path, "store", 1)["spec"]
    with pytest.raises(UserError, match="a.json is damaged: 'rows.a' is missing or wrong"):
        read_metadata_as(Store, saved({"format": "store", "version": 1, "rows": {"a": None}}), "store", 1)
