"""Several classifiers on one data set, and the paper's lists of keywords."""

import numpy as np
import polars as pl
import pytest
from helpers import b2t, configure

from b2t.methods.comparison import cost_change, fate, score_gaps


@pytest.fixture(scope="module")
def home(tmp_path_factory, drawn, store):
    """The old model misses squares on the beach, the new one circles in the forest."""
    home = tmp_path_factory.mktemp("compare")
    rows = (
        pl.read_csv(drawn / "images.csv")
        .filter(split="validation")
        .with_columns(caption="a shape in the " + pl.col("group"))
    )
    for name, scene, guess in (("old", "beach", "circle"), ("new", "forest", "square")):
        (home / name).mkdir()
        prediction = pl.when(group=scene).then(pl.lit(guess)).otherwise("label")
        rows.with_columns(prediction=prediction).write_csv(home / name / "preds.csv")
    configure(home, runtime={"store": str(store)})
    files = ("--predictions", "old/preds.csv", "--predictions", "new/preds.csv")
    (home / "printed").write_text(b2t("audit", drawn, *files, "--out", ".", cwd=home))
    return home


def test_one_bias_is_fixed_and_another_added(home, browser):
    changes = pl.read_csv(home / "results/audit/changes.csv")
    assert changes.select("label", "found_in", "fate").rows() == [
        ("square", "old_preds", "fixed"),
        ("circle", "new_preds", "added"),
    ]
    assert "Fixed: " in (home / "printed").read_text()
    page = browser.new_page()
    page.goto((home / "results/audit/report.html").as_uri())
    assert "not found" in page.inner_text("#comparison")


def test_the_table_repeats_each_classifiers_own_score(home):
    table = pl.read_parquet(home / "results/audit/table3.parquet").filter(
        label="square", keyword="beach"
    )
    own = pl.read_parquet(home / "results/audit/old_preds/keywords.parquet").filter(
        label="square", keyword="beach"
    )
    assert table["status"].to_list() == ["significant", "not found"]
    assert table["clip_score"][0] == pytest.approx(own["clip_score"][0], abs=1e-4)


def test_the_lists_and_templates(home):
    names = ("keyword_lists", "table8", "table9", "accuracy_by_group")
    b2t("run", *(f"results/audit/{name}.csv" for name in names), cwd=home)
    lists, captioners, templates, groups = (
        pl.read_csv(home / f"results/audit/{name}.csv") for name in names
    )
    assert lists["class_accuracy"].unique().to_list() == [50]
    assert captioners["supplied"].all()
    forest = dict(templates.filter(keyword="forest").select("template", "clip_score").rows())
    assert forest["a photo of a {}"] == lists.filter(keyword="forest")["clip_score"].item()
    assert 0 < forest["{}"] != forest["a photo of a {}"]
    assert groups.select("group", "accuracy").rows() == [("beach", 100), ("forest", 50)]


def test_files_with_other_labels_are_refused(home, drawn):
    pl.read_csv(home / "old/preds.csv").with_columns(label="prediction").write_csv(
        home / "relabelled.csv"
    )
    files = ("--predictions", "old/preds.csv", "--predictions", "relabelled.csv")
    assert "differ in their images or labels" in b2t(
        "audit", drawn, *files, "--out", ".", cwd=home, ok=False
    )


def test_equal_models_rarely_differ():
    """Both fail on the same trait equally often, so 5% of the intervals should miss zero."""
    rng, classes, missed, fates = np.random.default_rng(0), np.zeros(400, int), 0, []
    for _ in range(400):
        shown = rng.random(400) < 0.4
        old, new = rng.random((2, 400)) < np.where(shown, 0.4, 0.1)
        gap = score_gaps(
            (shown + rng.normal(size=400))[:, None], classes, {"old": old, "new": new}
        )["new"]
        missed += not gap["gap_low"][0] < 0 < gap["gap_high"][0]
        fates.append(fate(cost_change(shown, classes, old, new)))
    assert 8 <= missed <= 32
    assert fates.count("kept") >= 380


def test_a_bias_across_classes_is_compared_too(home, drawn):
    rows = pl.read_csv(home / "old/preds.csv")
    other = pl.col("label").replace({"circle": "square", "square": "circle"})
    rows.with_columns(prediction=pl.when(group="beach").then(other).otherwise("label")).write_csv(
        home / "worse.csv"
    )
    b2t(
        "audit",
        drawn,
        "--predictions",
        "worse.csv",
        "--predictions",
        "old/preds.csv",
        "--out",
        ".",
        cwd=home,
    )
    changes = pl.read_parquet(home / "results/audit/changes.parquet")
    assert changes.select("label", "cost_before", "cost_after", "fate").row(0) == (
        None,
        100,
        50,
        "reduced",
    )
