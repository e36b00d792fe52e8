import hashlib
import io
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from loopback import serve

from vidgloss.catalog.encoders import Checkpoint
from vidgloss.errors import UserError
from vidgloss.media import checkpoints

WEIGHTS = {"weight": torch.tensor([[2.0]]), "bias": torch.tensor([1.0])}


def saved(value):
    torch.save(value, file := io.BytesIO(), _use_new_zipfile_serialization=False)  # as old as the published ones
    return file.getvalue()


def load(checkpoint):
    return checkpoints.load(checkpoint, lambda: torch.nn.Linear(1, 1), torch.device("cpu"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A checkpoint at a server of ours, the server's files, and the paths asked of it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.delenv("VIDGLOSS_MIRROR", raising=False)
    files, asked = {}, []

    def respond(request):
        asked.append(request.path)
        request.reply(files.get(request.path, b""), 200 if request.path in files else 404)

    with serve(respond) as address:
        yield Checkpoint(f"{address}a.pth"), files, asked


def place(content):
    Path("resources/weights").mkdir(parents=True)
    Path("resources/weights/a.pth").write_bytes(content)


def test_a_checkpoint_is_downloaded_once_and_verified(site):
    checkpoint, files, asked = site
    files["/a.pth"] = content = saved(WEIGHTS)
    for _ in range(2):
        assert load(replace(checkpoint, sha256=hashlib.sha256(content).hexdigest()[:8]))(torch.ones(1)) == 3
    assert asked == ["/a.pth"]
    with pytest.raises(UserError, match="SHA-256.*not 00000000. Delete it"):
        load(replace(checkpoint, sha256="00000000"))


@pytest.mark.parametrize("is_new", [False, True])
def test_both_of_torchs_formats_give_the_saved_tensors(site, is_new):
    def build():
        return torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.BatchNorm2d(3), torch.nn.Linear(4, 2))

    torch.manual_seed(0)
    weights, shared = build().state_dict(), torch.randn(20)
    weights |= {"2.weight": shared[3:11].view(4, 2).T, "2.bias": shared[15:19:2].double(), "1.bias": shared[:3]}
    torch.save(weights, file := io.BytesIO(), _use_new_zipfile_serialization=is_new)
    place(file.getvalue())
    loaded = checkpoints.load(site[0], build, torch.device("cpu")).state_dict()
    torch.testing.assert_close(loaded, weights, rtol=0, atol=0, check_dtype=False)


def test_a_mirror_replaces_the_publisher(site, monkeypatch):
    checkpoint, files, _ = site
    files["/copy/weights/a.pth"] = saved(WEIGHTS)
    monkeypatch.setenv("VIDGLOSS_MIRROR", checkpoint.url.replace("a.pth", "copy"))
    assert load(checkpoint)(torch.ones(1)) == 3


def test_without_weights_nothing_runs_and_the_users_copy_needs_no_network(site):
    checkpoint, _, asked = site
    with pytest.raises(UserError, match="a.pth yourself and place it at"):
        load(checkpoint)
    place(saved(WEIGHTS))
    assert (load(checkpoint)(torch.ones(1)), len(asked)) == (3, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a complete checkpoint"),
        (b"<!DOCTYPE html>", "not a complete checkpoint"),
        (saved(WEIGHTS)[:-2], "not a complete checkpoint"),
        (saved(torch.nn.Linear(1, 1)), "tensors alone"),
        (saved({"weight": WEIGHTS["weight"]}), "another network"),
        (saved({**WEIGHTS, "more": torch.ones(1)}), "another network"),
        (saved({**WEIGHTS, "bias": torch.ones(2)}), "another network"),
    ],
    ids=["empty", "web page", "cut", "pickled module", "missing key", "extra key", "other shape"],
)
def test_a_file_that_does_not_fit_is_refused(site, content, message):
    place(content)
    with pytest.raises(UserError, match=message):
        load(site[0])
