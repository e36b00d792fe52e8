from contextlib import contextmanager

import pytest
import torch


@pytest.fixture(autouse=True)
def needs_a_gpu():
    if not torch.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture
def on_the_cpu(monkeypatch):
    """What is built within this block takes the CPU as its device."""

    @contextmanager
    def block():
        with monkeypatch.context() as patch:
            patch.setattr(torch.cuda, "is_available", lambda: False)
            yield

    return block
