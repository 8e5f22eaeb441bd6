from math import comb

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from b2t.methods.significance import Strata, contrast, p_values, q_values


def one_class(wrong):
    return Strata.of(np.zeros(len(wrong), dtype=int), wrong)


def test_the_score_is_equation_1():
    similarity, wrong = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) < 9
    expected = similarity[wrong].mean(axis=0) - similarity[~wrong].mean(axis=0)
    assert contrast(similarity, one_class(wrong)).difference == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "size", "errors"), [(1, 200, 10), (1, 25, 10), (20, 8, 1)])
def test_p_values_match_shuffling_in_the_tail_of_skewed_data(classes, size, errors):
    rng = np.random.default_rng(1)
    values = rng.lognormal(sigma=0.6, size=classes * size)
    draws = np.argsort(rng.random((50_000, classes, size)), axis=2)[:, :, :errors]
    draws = (draws + size * np.arange(classes)[:, None]).reshape(len(draws), -1)
    hundredth_highest = draws[np.argsort(-values[draws].sum(axis=1))[99]]
    strata = Strata.of(
        np.arange(len(values)) // size, np.isin(np.arange(len(values)), hundredth_highest)
    )
    assert p_values(values[:, None], strata)[0] == pytest.approx(100 / 50_000, rel=0.35)


def test_a_keyword_that_separates_the_errors_gets_the_exact_p_value():
    wrong = np.arange(30) < 10
    values = wrong + np.random.default_rng(0).normal(0, 0.01, 30)
    assert p_values(values[:, None], one_class(wrong))[0] == pytest.approx(
        1 / comb(30, 10), rel=0.01
    )


def test_pooling_ignores_a_class_that_merely_errs_more():
    labels = np.arange(200) // 100
    wrong = np.where(labels == 0, np.arange(200) % 2 == 0, np.arange(200) % 20 == 0)
    own_content = (labels == 0)[:, None] * 5.0
    assert contrast(own_content, Strata.of(labels, wrong)).difference == pytest.approx([0])
    assert p_values(own_content, Strata.of(labels, wrong))[0] >= 0.5


def test_equal_shares_give_benjamini_hochberg():
    p = np.random.default_rng(0).random(50) ** 4
    assert q_values(p, np.full(50, 1 / 50)) == pytest.approx(false_discovery_control(p))


@pytest.mark.parametrize("seed", range(20))
def test_properties_of_the_score(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    size = rng.integers(12, 200)
    labels, wrong, values = (
        rng.integers(3, size=size),
        rng.random(size) < 0.4,
        rng.normal(size=(size, 7)),
    )
    values[:, 0] += wrong

    def judge(values, labels, wrong):
        strata = Strata.of(labels, wrong)
        return np.stack([contrast(values, strata).difference, p_values(values, strata)])

    one_class = judge(values, 0 * labels, wrong)
    assert one_class[0] == pytest.approx(values[wrong].mean(axis=0) - values[~wrong].mean(axis=0))
    expected, order = judge(values, labels, wrong), rng.permutation(size)
    assert ((expected[1] > 0) & (expected[1] <= 1)).all()
    assert judge(values[order], labels[order], wrong[order]) == pytest.approx(expected, rel=1e-3)
    assert judge(values + 5 * labels[:, None], labels, wrong) == pytest.approx(expected, rel=1e-3)
    assert judge(values, labels, ~wrong)[0] == pytest.approx(-expected[0])
    monkeypatch.setattr("b2t.arrays.CELLS_AT_ONCE", 2 * size)
    assert judge(values, labels, wrong) == pytest.approx(expected, rel=1e-2)
