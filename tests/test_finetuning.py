"""Group DRO on a small real network and small images."""

from unittest.mock import DEFAULT, Mock

import numpy as np
import polars as pl
import pytest
import torch
from helpers import b2t, configure
from torch.nn.functional import cross_entropy

from b2t.arrays import indices
from b2t.config import Source, Step
from b2t.data.index import index_images
from b2t.models.engine import Engine
from b2t.models.finetune import Run, Split, group_dro_loss

RESNET18 = "timm/resnet18.a1_in1k"


def test_the_update_is_exponentiated_gradient():
    weights = torch.tensor([0.5, 0.25, 0.25])
    loss = group_dro_loss(
        torch.tensor([1.0, 3.0, 5.0]),
        torch.tensor([0, 0, 1]),
        weights,
        torch.tensor([0, 0, 1.0]),
        step=0.1,
    )
    expected = np.array([0.5, 0.25, 0.25]) * np.exp(0.1 * np.array([2, 5, 1]))
    assert weights.numpy() == pytest.approx(expected / expected.sum())
    assert loss.item() == pytest.approx(weights.numpy() @ [2, 5, 0])


def test_a_resumed_run_ends_with_the_same_weights(drawn, settings, models, tmp_path, monkeypatch):
    rows = index_images(
        Source(layout="table", root=drawn, table=drawn / "images.csv"), seed=0
    ).gather_every(22)
    labels = indices(rows["label"], ["circle", "square"])
    split = Split(
        rows.select("path", "sha256").rows(),
        labels,
        2 * labels + indices(rows["group"], ["beach", "forest"]),
    )

    def weights_after(epochs, checkpoint):
        small = settings.finetuning.model_copy(
            update={"epochs": epochs, "batch_size": 8, "image_size": 32}
        )
        run = Run(
            models.pin(RESNET18),
            split,
            small,
            Step(learning_rate=0.01, weight_decay=0),
            True,
            0,
            Engine(settings.runtime, 1),
        )
        run.fit(split, tmp_path / checkpoint, save_seconds=0)
        return torch.load(tmp_path / checkpoint)["model"]["fc.weight"]

    halfway = weights_after(1, "broken.pt")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            "b2t.models.finetune.cross_entropy",
            Mock(wraps=cross_entropy, side_effect=[DEFAULT, KeyboardInterrupt]),
        )
        weights_after(2, "broken.pt")
    assert torch.load(tmp_path / "broken.pt")["state"]["done"] == 8
    assert torch.equal(weights_after(2, "broken.pt"), weights_after(2, "whole.pt"))
    assert not torch.equal(halfway, weights_after(2, "whole.pt"))


def test_no_other_target_pulls_it_in(tmp_path):
    output = b2t(
        "run", "--dry-run", "results/demo/report.html", "results/demo/table7.csv", cwd=tmp_path
    )
    assert "evaluate_heads" in output
    assert "finetune" not in output


@pytest.mark.slow
def test_group_dro_beats_erm_on_the_demo(store, tmp_path):
    step = {"learning_rate": 0.003, "weight_decay": 0.01}
    configure(
        tmp_path,
        runtime={"store": str(store)},
        captioning={"correct_per_class": 0},
        encoders={"small": RESNET18},
        training={"seeds": 1},
        finetuning={
            "backbone": "small",
            "epochs": 8,
            "batch_size": 16,
            "image_size": 112,
            "erm": [step],
            "gdro_b2t": [step | {"learning_rate": 1e-7}, step],
        },
    )
    b2t("run", "results/demo/table7_finetuned.csv", cwd=tmp_path)
    erm, robust = pl.read_csv(tmp_path / "results/demo/table7_finetuned.csv").to_dicts()
    assert (erm["method"], robust["method"], robust["learning_rate"]) == ("erm", "gdro_b2t", 0.003)
    assert robust["worst_group"] > erm["worst_group"]
