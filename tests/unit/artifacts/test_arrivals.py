import os
from pathlib import Path

import pytest

from vidgloss.artifacts import arrivals
from vidgloss.artifacts.arrivals import arriving_lines
from vidgloss.errors import UserError


def test_a_pipe_gives_the_lines_that_are_waiting_and_waits_for_no_more():
    reader, writer = os.pipe()
    batches = arriving_lines(Path(f"/dev/fd/{reader}"))
    os.write(writer, b"a\n")
    assert next(batches) == ["a"]
    os.write(writer, b"b\n" * 100 + "好".encode()[:1])
    assert next(batches) == ["b"] * 100
    os.write(writer, "好".encode()[1:])
    os.close(writer)
    assert list(batches) == [["好"]]
    os.close(reader)


@pytest.mark.parametrize("size", [1, 2, 5, 100])
def test_the_lines_do_not_depend_on_where_the_bytes_are_cut(size, monkeypatch, tmp_path):
    monkeypatch.setattr(arrivals, "BYTES_AT_ONCE", size)
    (tmp_path / "text").write_bytes("你好\r\n\r\na\rb\u2028c\r\r\nlast".encode("utf-8-sig"))
    assert sum(arriving_lines(tmp_path / "text"), []) == ["你好", "", "a\rb\u2028c", "last"]


def test_another_encoding_is_refused(tmp_path):
    (tmp_path / "text").write_bytes("café".encode("cp1252"))
    with pytest.raises(UserError, match="not UTF-8"):
        list(arriving_lines(tmp_path / "text"))
