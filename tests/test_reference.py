"""The published keywords and Table 1, from reference predictions, captions and embeddings."""

import shutil

import polars as pl
import pytest
from helpers import b2t, configure

from b2t import artifacts
from b2t.methods.keywords import candidate_keywords


def test_published_keywords(real_data, settings):
    reference = real_data / "waterbirds-reference"
    rows = pl.read_csv(reference / "val_predictions_erm.csv")
    found = candidate_keywords(rows.select("image", "caption"), rows, settings.keywords)
    published = pl.read_csv(reference / "keywords_erm.csv")
    assert published.join(found, on=["label", "keyword"]).height >= 36


def test_table_1(real_data, store, tmp_path):
    reference = real_data / "waterbirds-reference"
    root = tmp_path / "resources/waterbirds"
    # The images are not needed: each stands in as a file of its own name.
    for name in pl.read_csv(reference / "metadata.csv")["img_filename"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    shutil.copy(reference / "metadata.csv", root)
    configure(
        tmp_path,
        runtime={"store": str(store)},
        classifiers={"reference": {"predictions": str(reference / "val_predictions_erm.csv")}},
        datasets={"waterbirds": {"classifier": "reference"}},
    )
    b2t("run", "results/waterbirds/reference/candidates.parquet", cwd=tmp_path)
    embeddings = pl.read_parquet(reference / "clip_rn50_embeddings.parquet")
    for name in ("embeddings/clip_rn50.parquet", "reference/embeddings.parquet"):
        artifacts.write(embeddings, tmp_path / "results/waterbirds" / name, "embeddings", {})
    b2t("run", "results/waterbirds/table1.csv", cwd=tmp_path)

    table = pl.read_csv(tmp_path / "results/waterbirds/table1.csv")
    rows = {
        method: figures
        for method, *figures in table.select("method", "worst_group", "average").iter_rows()
    }
    assert rows["base"] == pytest.approx([45.0, 70.5], abs=0.1)
    assert rows["group_names"] == pytest.approx([48.3, 82.6], abs=0.1)
    assert rows["b2t_pos_paper"] == pytest.approx([58.2, 75.4], abs=0.1)
    assert rows["b2t_pos"][0] > rows["base"][0]
    prompts = pl.read_parquet(tmp_path / "results/waterbirds/prompts.parquet").filter(
        method="b2t_pos"
    )["prompt"]
    assert "waterbird on the beach" in prompts
    assert not prompts.str.contains("seagull").any()
    findings = pl.read_parquet(tmp_path / "results/waterbirds/reference/findings.parquet")
    leading = dict(findings.unique("label", keep="first").select("label", "keywords").iter_rows())
    assert {"beach", "ocean", "water"} & set(leading["landbird"])
    assert {"forest", "woods", "bamboo forest"} & set(leading["waterbird"])
