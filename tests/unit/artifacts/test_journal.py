from vidgloss.artifacts.journal import Journal


def test_writers_share_a_folder_and_a_torn_line_loses_only_itself(tmp_path):
    first, second = Journal(tmp_path), Journal(tmp_path)
    first.record({"a\n": "一\u2028"})
    second.record({"b": 0.5})
    first.record({"c": "三"})
    path = min(tmp_path.iterdir())
    path.write_bytes(path.read_bytes()[:-4])  # within a character
    Journal(tmp_path).record({"d": ""})
    assert Journal(tmp_path).entries == {"a\n": "一\u2028", "b": 0.5, "d": ""}
