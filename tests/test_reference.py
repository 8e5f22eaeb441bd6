"""Full Waterbirds, from reference predictions, captions and CLIP embeddings."""

import polars as pl
import pytest
from helpers import b2t, configure
from PIL import Image

from b2t.config import Source
from b2t.data.index import index_images
from b2t.methods.keywords import candidate_keywords

TABLES = ("table1", "table7")


@pytest.fixture(scope="module")
def reference(real_data):
    return real_data / "waterbirds-reference"


def run(folder, metadata, reference, settings, models, targets):
    root = folder / "resources/waterbirds"
    # The pictures are not needed: each stands in as one pixel followed by its own name.
    for name in metadata["img_filename"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"P5 1 1 255 {name}")
    metadata.write_csv(root / "metadata.csv")
    images = index_images(Source(layout="waterbirds", root=root), seed=0)
    known = images.join(pl.read_parquet(reference / "clip_rn50_embeddings.parquet"), on="image")
    clip = models.pin(settings.encoders["clip_rn50"])
    models.per_image("image_embeddings", clip.identity, known, lambda *_: [known["embedding"]])
    entry = {"predictions": str(reference / "val_predictions_erm.csv"), "backbone": "clip_rn50"}
    configure(
        folder,
        runtime={"store": str(settings.runtime.store)},
        classifiers={"reference": entry},
        datasets={"waterbirds": {"classifier": "reference"}},
    )
    b2t("run", *(f"results/waterbirds/{target}.csv" for target in targets), cwd=folder)
    return folder / "results/waterbirds"


@pytest.fixture(scope="module")
def results(tmp_path_factory, reference, settings, models):
    metadata, folder = pl.read_csv(reference / "metadata.csv"), tmp_path_factory.mktemp("reference")
    return run(folder, metadata, reference, settings, models, (*TABLES, "table6", "figure5"))


def figures(path, *columns):
    return {
        method: rest
        for method, *rest in pl.read_parquet(path).select("method", *columns).iter_rows()
    }


def test_published_keywords(reference, settings):
    rows = pl.read_csv(reference / "val_predictions_erm.csv")
    found = candidate_keywords(
        rows.select("image", "caption", captioner=pl.lit("")), rows, settings.keywords
    )
    published = pl.read_csv(reference / "keywords_erm.csv")
    assert published.join(found, on=["label", "keyword"]).height >= 36


def test_table_1(results):
    rows = figures(results / "table1.parquet", "worst_group", "average")
    assert rows["base"] == pytest.approx([45.0, 70.5], abs=0.1)
    assert rows["group_names"] == pytest.approx([48.3, 82.6], abs=0.1)
    assert rows["b2t_pos_paper"] == pytest.approx([58.2, 75.4], abs=0.1)
    assert rows["b2t_pos"][0] > rows["base"][0]
    for suffix in ("", "_skewed"):
        assert rows[f"b2t_calibrated{suffix}"][0] > max(
            63, rows[f"calibrated_no_context{suffix}"][0]
        )


def test_prompts_take_their_phrasing_from_the_captions_and_name_no_class(results):
    prompts = pl.read_parquet(results / "prompts.parquet").filter(method="b2t_pos")["prompt"]
    assert "waterbird on the beach" in prompts
    assert not prompts.str.contains("seagull").any()


def test_the_contexts_are_water_and_land(results):
    contexts = pl.read_parquet(results / "reference/contexts.parquet")
    words = {word for row in contexts.iter_rows() for side in row for word in side}
    assert {"beach", "ocean", "water"} & words
    assert {"forest", "woods", "bamboo forest"} & words
    assert "seagull" not in words


def test_table_6_and_figure_5(results):
    rows = figures(results / "table6.parquet", "precision", "recall", "f1")
    assert rows["b2t_paper"] == pytest.approx([0.65, 0.88, 0.75], abs=0.015)
    assert rows["b2t"][2] > max(
        0.73, rows["erm_errors"][2], rows["george"][2], rows["group_names"][2]
    )
    curves = pl.read_csv(results / "figure5.csv")
    assert curves.height == 8
    assert curves.filter(method="b2t")["auroc"].min() > 0.98
    assert Image.open(results / "figure5.png").width > 1000


def test_table_7(results):
    rows = figures(results / "table7.parquet", "worst_group")
    assert list(rows) == ["erm", "class_balanced", "jtt", "b2t_head", "b2t_head_oracle"]
    assert rows["b2t_head"][0] > max(82, rows["erm"][0])


def test_true_groups_outside_the_test_split_change_nothing(
    results, tmp_path, reference, settings, models
):
    place = pl.when(pl.col("split") < 2).then(pl.col("place").shuffle(seed=0)).otherwise("place")
    metadata = pl.read_csv(reference / "metadata.csv").with_columns(place=place)
    shuffled = run(tmp_path, metadata, reference, settings, models, TABLES)
    assert pl.read_parquet(shuffled / "groups.parquet").equals(
        pl.read_parquet(results / "groups.parquet")
    )
    oracle = pl.col("method").str.ends_with("_oracle")
    for name in TABLES:
        # Every group's exact accuracy on the test split, for every method.
        one, other = (
            pl.read_parquet(folder / f"{name}.parquet").select(
                "method", r"^accuracy:\w+/(land|water)$"
            )
            for folder in (results, shuffled)
        )
        assert one.width == 5
        assert one.filter(~oracle).equals(other.filter(~oracle))
    assert not one.filter(oracle).equals(other.filter(oracle))
