import pytest
import torch

from vidgloss.search.logits import LN2, Logits

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def random_logits(vocabulary, device, biased=True):
    torch.manual_seed(vocabulary)
    rows, weight, bias = (torch.randn(shape, device=device) for shape in ((3, 2, 8), (vocabulary, 8), (vocabulary,)))
    return Logits(rows, weight, bias if biased else None)


def check(logits, count=6):
    expected, (found, tokens) = logits.whole().double().log_softmax(dim=-1).topk(count), logits.best(count)
    assert torch.equal(tokens, expected.indices)
    torch.testing.assert_close(found, expected.values.float())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("biased", [True, False])
@pytest.mark.parametrize("vocabulary", [6, 64, 65, 1024, 1025, 3333])
def test_the_best_tokens_are_those_of_a_plain_softmax(vocabulary, biased, device):
    check(random_logits(vocabulary, device, biased))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("favoured", [slice(70, 80), slice(1021, 1027), slice(-3, None)])
def test_they_may_share_a_block_or_lie_at_an_edge(favoured, device):
    logits = random_logits(2100, device)
    logits.bias[favoured] += 20
    check(logits)


def test_huge_logits_neither_overflow_nor_blur_the_rest():
    logits = random_logits(2100, "cpu")
    logits.bias[5] = -1e6
    check(logits)
    logits.bias[2000] = 1e6
    found, tokens = logits.best(2)
    assert (found[..., 0] == 0).all() and (tokens[..., 0] == 2000).all()


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_gives_float32_scores(device):
    logits = random_logits(2100, device)
    with torch.autocast(device, torch.bfloat16):
        found, tokens = logits.best(6)
    assert found.dtype == torch.float32
    torch.testing.assert_close(found, logits.whole().log_softmax(dim=-1).gather(-1, tokens), atol=0.2, rtol=0)


def test_the_best_of_rounded_logits_are_scored_again_exactly():
    torch.manual_seed(0)
    exact = Logits(torch.randn(4, 2, 16), 3 * torch.randn(300, 16), torch.randn(300))
    noisy = (exact.whole().flatten(0, 1) + 0.2 * torch.randn(8, 300)) / LN2
    rounded = exact._replace(pieces=lambda _: iter(noisy.clone().split(128, dim=1)))
    (expected, tokens), (scores, found) = exact.best(3), rounded._replace(rounded=True).best(3)
    assert (
        torch.equal(found, tokens)
        and (scores - expected).abs().max() < 0.005 < (rounded.best(3)[0] - expected).abs().mean()
    )
