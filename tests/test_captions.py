import numpy as np
import polars as pl
import pytest

from b2t.methods.keywords import extract_keywords
from b2t.methods.mentions import phrasing, subgroup_accuracy
from b2t.methods.sampling import WRONG, to_caption, weigh


@pytest.fixture
def predictions():
    """400 owls. Half are on a beach, and 40 of those are the only errors."""
    number = pl.int_range(400)
    return pl.select(
        image=number.cast(str),
        sha256=number.cast(str),
        label=pl.lit("owl"),
        prediction=pl.when(number < 40).then(pl.lit("fox")).otherwise(pl.lit("owl")),
        caption=pl.when(number < 200)
        .then(pl.lit("an owl on a beach."))
        .otherwise(pl.lit("an owl in a beachhouse.")),
    )


def test_every_error_and_a_seeded_sample_are_captioned(predictions):
    chosen = to_caption(predictions, 30, seed=0)
    assert (chosen.filter(WRONG).height, chosen.filter(~WRONG).height) == (40, 30)
    assert set(chosen["image"]) == set(to_caption(predictions.reverse(), 30, seed=0)["image"])
    assert set(chosen["image"]) != set(to_caption(predictions, 30, seed=1)["image"])
    assert to_caption(predictions, "all", seed=0).height == 400
    capped = weigh(to_caption(predictions, 5, seed=0, errors_per_class=10), predictions)
    assert capped.filter(WRONG)["weight"].to_list() == [4] * 10


def test_weights_make_subgroup_accuracy_right_on_average(predictions):
    samples = (
        weigh(to_caption(predictions, 40, seed), predictions).with_columns(WRONG)
        for seed in range(100)
    )
    estimates = [subgroup_accuracy(["beach"], sample)["subgroup_accuracy"][0] for sample in samples]
    assert np.mean(estimates) == pytest.approx(160 / 200, abs=0.01)


def test_captions_of_errors_alone_give_no_accuracy(predictions):
    errors = weigh(to_caption(predictions, 0, seed=0), predictions).with_columns(WRONG)
    assert subgroup_accuracy(["beach"], errors).row(0) == (40, 0, None)


def test_keywords_do_not_run_across_captions(settings):
    assert set(
        extract_keywords(["the sun.", "trees.", "trees.", "the sun."] * 3, settings.keywords)
    ) == {"sun", "trees"}


@pytest.mark.parametrize(
    ("keyword", "expected"),
    [
        ("beach", "{} on the beach"),
        ("forest", "{} in a forest"),
        ("sketch", "sketch of a {}"),
        ("kite", "{} with kite"),
        ("c++ (x)", "{} with c++ (x)"),
    ],
)
def test_phrasing_follows_the_captions(keyword, expected):
    captions = [
        "A bird on the beach.",
        "a gull on the sandy beach.",
        "a sketch of an owl.",
        "a man at a beach.",
        "a bird in a dark forest and kite.",
    ]
    assert phrasing(keyword, captions) == expected
