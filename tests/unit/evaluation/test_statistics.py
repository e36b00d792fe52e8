import numpy as np
import pytest
from sacrebleu import BLEU
from scipy import stats

from vidgloss.artifacts.files import read_lines
from vidgloss.evaluation.scoring import score_translations
from vidgloss.evaluation.statistics import Bootstrap, paired_t_test, spread, tukey_hsd
from vidgloss.evaluation.translation import Bleu
from vidgloss.settings.tables import StatisticsSettings

CLIPS = np.repeat(np.arange(80), 5).astype(str)
# Student's sleep data, as published in 1908: hours gained by ten patients under each of two drugs.
SLEEP = np.array(
    [[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0], [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]]
)


def bootstrap_of(groups, resamples=1000, seed=0):
    return Bootstrap(groups, StatisticsSettings(resamples=resamples, confidence=0.95), seed)


def equal_systems(generator, systems):
    """Scores of equally good systems. Clips differ in difficulty, and each system has its good and bad clips."""
    by_clip = 3 * generator.normal(size=(80, 1)) + generator.normal(size=(80, systems))
    return np.repeat(by_clip, 5, axis=0) + generator.normal(size=(400, systems))


def test_students_own_data_gives_the_published_p_value():
    assert paired_t_test(SLEEP[1] - SLEEP[0]) == pytest.approx(0.002833, abs=1e-6)
    assert tukey_hsd(SLEEP.T)[0, 1] == pytest.approx(0.002833, abs=1e-6)


def test_tukey_agrees_with_scipys_paired_t_on_the_scale_of_the_studentized_range():
    scores = np.random.default_rng(0).normal(size=(12, 4)) + np.arange(12)[:, None] + [0, 0.2, 0.9, 1.5]
    ranges = 2**0.5 * np.abs(stats.ttest_rel(scores[:, 1:], scores[:, :1]).statistic)
    assert tukey_hsd(scores)[0, 1:] == pytest.approx(stats.studentized_range.sf(ranges, 4, 11))
    assert tukey_hsd(scores)[1:, 0] == pytest.approx(tukey_hsd(scores)[0, 1:])


def test_a_few_equal_groups_give_students_interval_and_p_value():
    bootstrap, theirs = bootstrap_of(list("abcdefghij"), 20_000), stats.ttest_rel(SLEEP[1], SLEEP[0])
    draws = bootstrap.means(SLEEP[1] - SLEEP[0])
    assert bootstrap.interval(draws) == pytest.approx(theirs.confidence_interval(), abs=0.015)
    assert bootstrap.p_value(draws) == pytest.approx(theirs.pvalue, rel=0.1)
    assert bootstrap.interval(draws, within=(1, 2)) == (1, 2)


def test_the_interval_agrees_with_scipys_bootstrap_of_unequal_groups():
    generator = np.random.default_rng(1)
    sizes = generator.integers(1, 9, 60)
    groups = generator.permutation(np.repeat(np.arange(60), sizes))
    values = generator.normal(size=60)[groups] + generator.normal(size=len(groups))
    theirs = stats.bootstrap(
        (np.bincount(groups, values), sizes),
        lambda totals, counts, axis: totals.sum(axis) / counts.sum(axis),
        paired=True,
        method="percentile",
        rng=generator,
    ).confidence_interval
    bootstrap = bootstrap_of(groups.astype(str), 10_000)
    assert bootstrap.means(values)[0] == pytest.approx(values.mean())
    assert bootstrap.interval(bootstrap.means(values)) == pytest.approx(theirs, abs=0.02)


def test_the_interval_of_bleu_agrees_with_sacrebleus_on_wmt22(real_data):
    files = [real_data / "wmt22" / f"generaltest2022.en-zh.{name}.zh" for name in ("hyp.Online-W", "ref.A")]
    hypotheses, references = (list(read_lines(file))[:500] for file in files)
    theirs = BLEU(tokenize="zh").corpus_score(hypotheses, [references], n_bootstrap=2000)
    bootstrap = bootstrap_of(np.arange(500).astype(str), 2000)
    counts = score_translations(hypotheses, references, "zh")["bleu"].counts
    low, high = bootstrap.interval(Bleu().score_many(bootstrap.totals(counts)))
    assert ((low + high) / 2, (high - low) / 2) == pytest.approx((theirs._mean, theirs._ci), abs=0.15)


def test_a_true_null_is_rejected_at_the_nominal_rate_which_a_test_of_sentences_far_exceeds():
    generator, bootstrap, rejected = np.random.default_rng(2), bootstrap_of(CLIPS), []
    for _ in range(1000):
        differences = equal_systems(generator, 2) @ [1, -1]
        low, high = bootstrap.interval(draws := bootstrap.means(differences))
        by_clip, by_sentence = paired_t_test(bootstrap.group_totals(differences)), paired_t_test(differences)
        rejected.append([by_clip < 0.05, bootstrap.p_value(draws) < 0.05, not low < 0 < high, by_sentence < 0.05])
    *honest, naive = np.mean(rejected, axis=0)
    assert honest == pytest.approx([0.05] * 3, abs=0.02)
    assert naive > 0.2


def test_tukey_rejects_any_of_a_familys_true_nulls_at_the_nominal_rate_though_one_system_varies_more():
    generator = np.random.default_rng(3)
    rejected = [tukey_hsd(generator.normal(size=(30, 3)) * [3, 1, 1]).min() < 0.1 for _ in range(250)]
    assert np.mean(rejected) == pytest.approx(0.1, abs=0.045)


@pytest.mark.filterwarnings("error")
def test_identical_systems_and_constant_gaps_give_plain_answers():
    bootstrap, scores = bootstrap_of(CLIPS), np.linspace(0, 1, 400)
    nothing = bootstrap.means(scores) - bootstrap.means(scores)
    assert (bootstrap.interval(nothing), bootstrap.p_value(nothing), paired_t_test(scores * 0)) == ((0, 0), 1, 1)
    assert paired_t_test(scores + 0.1 - scores) == 0
    assert tukey_hsd(np.c_[scores, scores, scores + 1])[0].tolist() == [1, 1, 0]


def test_one_observation_gives_no_interval_test_or_spread():
    bootstrap = bootstrap_of(["clip", "clip"])
    draws = bootstrap.means([1, 2])
    assert {bootstrap.interval(draws), bootstrap.p_value(draws), paired_t_test([1]), tukey_hsd([[1, 2]])} == {None}
    assert (spread([1]), spread([1, 2, 3])) == (None, 1)
