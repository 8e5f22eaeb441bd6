"""Is the known bias found, and do the true groups agree with the images said to show it?

    python benchmarks/known_biases.py results/waterbirds results/celeba
    python benchmarks/known_biases.py --skewed results/waterbirds

--skewed audits five-fold cross-validated ERM predictions on the training split instead.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

from b2t.api import audit
from b2t.arrays import indices, vectors_of
from b2t.config_files import load_settings
from b2t.locations import DEFAULTS
from b2t.methods.heads import fit_head
from b2t.models.cached import Models


def cross_validated(train: pl.DataFrame) -> pl.DataFrame:
    settings = load_settings(DEFAULTS)
    backbone = settings.encoders[settings.classifiers["erm"].backbone]
    features = vectors_of(
        train, Models(settings.runtime, pl.thread_pool_size()).embeddings(train, backbone)
    )
    labels = sorted(set(train["label"]))
    truth, predicted = indices(train["label"], labels), np.zeros(train.height, dtype=int)
    for fit, held in StratifiedKFold(5, shuffle=True, random_state=0).split(features, truth):
        predicted[held] = fit_head(
            features[fit], truth[fit], settings.training.inverse_penalty
        ).predict(features[held])
    return train.select("image", "label", prediction=pl.Series(labels).gather(predicted))


def compare(findings: pl.DataFrame, evidence: pl.DataFrame, images: pl.DataFrame) -> None:
    for finding in findings.iter_rows(named=True):
        scope = images.filter(pl.col("label") == finding["label"]) if finding["label"] else images
        shown = scope.join(evidence.filter(pl.col("finding") == finding["finding"]), on="image")[
            "group"
        ]
        group = max(
            shown.unique().sort(),
            key=lambda name: (shown == name).sum() / (scope["group"] == name).sum(),
        )
        hits, total = (shown == group).sum(), (scope["group"] == group).sum()
        print(
            f"{finding['finding']}. {finding['label']}: {', '.join(finding['keywords'])} "
            f"({finding['kind']}); {len(shown)} images, "
            f"precision {hits / len(shown):.2f} and recall {hits / total:.2f} for {group!r} (base "
            f"rate {total / scope.height:.2f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--skewed", action="store_true")
    arguments = parser.parse_args()
    for results in arguments.results:
        print(results)
        images = pl.read_parquet(results / "images.parquet")
        if arguments.skewed:
            train = images.filter(pl.col("split") == "train")
            root = train["path"][0].removesuffix(train["image"][0])
            found = audit(
                cross_validated(train), root, config={"captioning": {"correct_per_class": 0}}
            )
            compare(found.findings, found.evidence, train)
        else:
            findings, evidence, audited = (
                pl.read_parquet(results / "erm" / f"{name}.parquet")
                for name in ("findings", "evidence", "predictions")
            )
            compare(findings, evidence, images.join(audited, on="image", how="semi"))


if __name__ == "__main__":
    main()
