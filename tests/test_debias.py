"""`b2t debias`, and the file that it exports."""

import re

import numpy as np
import polars as pl
import pytest
import timm
import torch
from helpers import REPOSITORY, b2t, configure, picture
from PIL import Image

from b2t.api import load_classifier
from b2t.arrays import matrix
from b2t.config import Classifier, Source
from b2t.data.index import index_images
from b2t.errors import B2TError
from b2t.methods.heads import Head
from b2t.methods.metrics import accuracy_table
from b2t.methods.splits import training_rows
from b2t.models.classifiers.refit import Backbone
from b2t.report.sentences import debiasing_verdict

RESNET18 = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module")
def debiased(tmp_path_factory, drawn, store):
    """Predictions that follow the background, without true groups, and a folder to train on."""
    home = tmp_path_factory.mktemp("debias")
    rows = pl.read_csv(drawn / "images.csv")
    rows.filter(split="validation").select(
        "image",
        "label",
        prediction=pl.col("group").replace({"beach": "circle", "forest": "square"}),
        caption="a " + pl.col("group"),
    ).write_csv(home / "preds.csv")
    for image, label in rows.filter(split="train").select("image", "label").iter_rows():
        (home / "train" / label).mkdir(parents=True, exist_ok=True)
        (home / "train" / label / image[-7:]).symlink_to(drawn / image)
    (home / "audit").mkdir()
    configure(home / "audit", runtime={"store": str(store)})
    b2t("audit", drawn, "--predictions", "preds.csv", "--out", "audit", cwd=home)
    return home, b2t("debias", "audit", "--train", "train", cwd=home)


def test_before_and_after_are_reported_on_inferred_groups(debiased):
    home, printed = debiased
    for text in (printed, (home / "audit/results/audit/report.html").read_text()):
        assert "Debiasing helped the worst group" in text
        assert "groups are inferred" in text


def test_the_weights_balance_the_groups(debiased, drawn):
    groups = pl.read_parquet(debiased[0] / "audit/results/audit/preds/groups.parquet")
    assert groups.columns[:4] == ["image", "label", "context", "weight"]
    truth = pl.read_csv(drawn / "images.csv").select("group", file=pl.col("image").str.tail(7))
    both = groups.with_columns(file=pl.col("image").str.tail(7)).join(truth, on="file")
    assert both.n_unique(["group", "context"]) == both["context"].n_unique() == 2
    by_size = groups.group_by("label", "context").agg(pl.len(), pl.first("weight")).sort("len")
    assert by_size["weight"][0] > 5 * by_size["weight"][-1]


def test_the_documented_lines_load_it(debiased, drawn, monkeypatch):
    monkeypatch.chdir(debiased[0])
    (debiased[0] / "photo.jpg").symlink_to(drawn / "images/001.png")
    names = {}
    exec(
        re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/debias.md").read_text(), re.S)[0],
        names,
    )
    assert names["prediction"] == "circle"


def test_the_wrong_training_folder_costs_no_export(debiased):
    home = debiased[0]
    picture(home / "other/cat/a.png")
    assert "lack the audited classes" in b2t(
        "debias", "audit", "--train", "other", cwd=home, ok=False
    )
    assert (home / "audit/results/audit/preds/debiased.safetensors").exists()


def test_it_can_be_audited_again(debiased, drawn):
    home, model = debiased[0], "audit/results/audit/preds/debiased.safetensors"
    b2t("audit", drawn / "images.csv", "--model", model, "--out", "audit", cwd=home)
    again = pl.read_parquet(home / "audit/results/audit/debiased/predictions.parquet")
    reported = pl.read_csv(home / "audit/results/audit/preds/debiased.csv")["average"][1]
    assert 100 * (again["label"] == again["prediction"]).mean() == pytest.approx(reported, abs=3)


@pytest.mark.parametrize("model", [RESNET18, "microsoft/resnet-50", "torchvision/resnet18"])
def test_an_export_is_the_audited_network_with_the_new_last_layer(drawn, models, tmp_path, model):
    entry = {"model": model}
    if model.startswith("torchvision"):
        entry |= {
            "weights": models.pin(RESNET18).weights_folder() / "model.safetensors",
            "classes": "imagenet",
        }
    images = index_images(
        Source(layout="table", root=drawn, table=drawn / "images.csv"), seed=0
    ).head(3)
    backbone = Backbone(Classifier(**entry), "no fallback", models)
    features = matrix(backbone.features(images)["embedding"])
    head = Head(features / (features**2).sum(axis=1, keepdims=True), np.arange(3.0))
    backbone.export(head, ["a", "b", "c"], tmp_path / "m.safetensors")
    module, preprocess, classes = load_classifier(tmp_path / "m.safetensors")
    with torch.no_grad():
        logits = module(torch.stack([preprocess(Image.open(path)) for path in images["path"]]))
    assert classes == ["a", "b", "c"]
    assert logits.numpy() == pytest.approx(head.logits(features), abs=0.05)
    if model == RESNET18:
        native = timm.create_model(
            "resnet18", num_classes=3, checkpoint_path=tmp_path / "m.safetensors"
        )
        assert native.fc.bias.tolist() == [0, 1, 2]


def test_audited_pictures_are_never_trained_on():
    images = pl.DataFrame(
        {"sha256": ["1", "2", "3"], "label": "owl", "split": ["train", "train", "test"]}
    )
    assert training_rows(images, images.head(1))["sha256"].to_list() == ["2"]
    with pytest.raises(B2TError, match="No training images are left"):
        training_rows(images, images.head(2))
    with pytest.raises(B2TError, match="lack the audited classes 'fox'"):
        training_rows(images, pl.DataFrame({"sha256": ["9"], "label": "fox"}))


def test_a_worse_result_is_called_worse():
    test = pl.DataFrame({"label": "owl", "group": ["day"] * 100})
    table = accuracy_table(
        {"before": np.arange(100) < 90, "after": np.arange(100) < 60}, test, test, seed=0
    )
    assert "made things worse" in debiasing_verdict(
        table.with_columns(groups=pl.lit("true"), refitted=pl.lit("own"), contexts=1)
    )


@pytest.mark.slow
def test_splits_that_lack_a_class(drawn, store, tmp_path):
    """Only the training split must have them all."""
    rows, datasets = pl.read_csv(drawn / "images.csv").gather_every(4).with_row_index(), {}
    for split in ("train", "validation", "test"):
        third = (pl.col("index") % 4 == 0) & (pl.col("split") != split)
        table = tmp_path / f"{split}.csv"
        rows.with_columns(label=pl.when(third).then(pl.lit("a/{b}")).otherwise("label")).write_csv(
            table
        )
        images = {"layout": "table", "root": str(drawn), "table": str(table)}
        datasets[split] = {"images": images, "quick": True, "contexts": [{"words": ["beach"]}]}
    configure(
        tmp_path,
        runtime={"store": str(store)},
        datasets=datasets,
        classifiers={"erm": {"backbone": "clip_rn50"}},
    )
    output = b2t(
        "run", "-k", *(f"results/{name}/figure5.csv" for name in datasets), cwd=tmp_path, ok=False
    )
    assert "b2t error: The classes 'a/{b}' are not among those to fit on" in output
    assert {path.parent.name for path in tmp_path.glob("results/*/figure5.csv")} == {
        "validation",
        "test",
    }
