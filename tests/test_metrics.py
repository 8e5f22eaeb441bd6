import numpy as np
import polars as pl
import pytest

from b2t.arrays import vectors_of
from b2t.errors import B2TError
from b2t.methods.metrics import accuracy_table
from b2t.methods.splits import unseen_test_split


def test_worst_plain_and_weighted_accuracy():
    test = pl.DataFrame({"label": "owl", "group": ["day"] * 300 + ["night"] * 100})
    train = pl.DataFrame({"label": "owl", "group": ["day"] * 9 + ["night"]})
    correct = np.arange(400) < 350
    first, second = accuracy_table(
        {"a": correct, "b": np.arange(400) < 351}, test, train, seed=0
    ).to_dicts()
    assert [
        first[key]
        for key in ("worst_group", "average", "train_weighted_average", "accuracy:owl/day")
    ] == pytest.approx([50, 87.5, 95, 100])
    assert (first["worst_group_low"], first["worst_group_high"]) == pytest.approx(
        (40.2, 59.8), abs=1
    )
    # Paired: one more correct image can never look like a loss.
    assert (second["worst_group_gain"], second["worst_group_gain_low"]) == pytest.approx((1, 0))


def test_seeds_are_averaged_after_taking_the_worst_group():
    test = pl.DataFrame({"label": "owl", "group": ["day", "night"]})
    table = accuracy_table({"a": np.array([[True, False], [False, True]])}, test, test, seed=0)
    assert table.select("worst_group", "average").row(0) == (0, 50)


def test_images_that_gave_the_keywords_are_never_evaluated_on():
    images = pl.DataFrame({"image": ["a", "b"], "split": "test"})
    assert unseen_test_split(images, images.head(1))["image"].to_list() == ["b"]
    with pytest.raises(B2TError, match="none is left"):
        unseen_test_split(images, images)


def test_vectors_come_from_any_chunk_in_the_order_asked():
    table = pl.DataFrame({"image": list("abcde"), "embedding": np.eye(5, dtype=np.float16)})
    chunked = pl.concat([table[:2], table[2:3], table[3:]], rechunk=False)
    found = vectors_of(pl.DataFrame({"image": list("ecaed")}), chunked)
    assert found.argmax(axis=1).tolist() == [4, 2, 0, 4, 3]
