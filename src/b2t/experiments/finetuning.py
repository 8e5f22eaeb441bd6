"""One fine-tuning run through the store, and the choice among a sweep's runs."""

from typing import Any

import polars as pl

from b2t.arrays import indices
from b2t.config import FineTuning, Step
from b2t.experiments.setting import presence
from b2t.methods.effects import group_ids
from b2t.methods.metrics import accuracy_table
from b2t.models.cached import STAGE_VERSIONS, Models
from b2t.store import digest


def finetune(
    train: pl.DataFrame,
    validation: pl.DataFrame,
    test: pl.DataFrame,
    backbone: str,
    settings: FineTuning,
    step: Step,
    method: str,
    seed: int,
    models: Models,
) -> pl.DataFrame:
    """Test predictions at the epoch that did best on validation. A killed run resumes."""
    from b2t.models.engine import Engine
    from b2t.models.finetune import Run, Split

    labels, robust = sorted(set(train["label"])), method != "erm"

    def split(rows: pl.DataFrame) -> Split:
        classes = indices(rows["label"], labels)
        groups = group_ids(classes, presence(rows) if robust else presence(rows)[:, :0])
        return Split(rows.select("path", "sha256").rows(), classes, groups)

    splits, pinned = [split(train), split(validation)], models.pin(backbone)
    recipe: dict[str, Any] = {
        **pinned.identity,
        **settings.params("epochs", "batch_size", "image_size", "momentum", "group_step"),
        **step.params(),
        "method": method,
        "seed": seed,
        "stage_version": STAGE_VERSIONS["checkpoints"],
        "data": [
            ([sha256 for _, sha256 in s.files], s.labels.tolist(), s.groups.tolist())
            for s in splits
        ],
    }
    checkpoint = models.runtime.store / "checkpoints" / f"{digest(recipe)[:16]}.pt"
    run = Run(
        pinned, splits[0], settings, step, robust, seed, Engine(models.runtime, models.threads)
    )
    epoch, score = run.fit(splits[1], checkpoint, models.runtime.flush_seconds)
    predicted = pl.Series(labels).gather(run.predict(test.select("path", "sha256").rows()))
    return test.select(
        "image",
        "label",
        prediction=predicted,
        method=pl.lit(method),
        seed=seed,
        epoch=epoch,
        validation=score,
        **step.params(),
    )


def finetuning_table(runs: pl.DataFrame, images: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Per method, the sweep's setting with the best mean validation score, on the test split."""
    setting = ["method", *Step.model_fields]
    scores = runs.group_by(setting, maintain_order=True).agg(pl.mean("validation"))
    best = (
        scores.sort("validation", descending=True, maintain_order=True)
        .unique("method", keep="first")
        .sort("method")
    )
    chosen = (
        runs.join(best, on=setting, how="semi")
        .unique(["method", "seed", "image"])
        .sort("method", "seed", "image")
    )
    test = images.join(chosen, on="image", how="semi").sort("image")
    correct = {
        str(method): (rows["label"] == rows["prediction"]).to_numpy().reshape(-1, test.height)
        for (method,), rows in chosen.partition_by("method", as_dict=True).items()
    }
    table = accuracy_table(correct, test, images.filter(split="train"), seed)
    return table.join(best, on="method", maintain_order="left")
