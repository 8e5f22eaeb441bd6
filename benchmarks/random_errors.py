"""How often is a bias named when the errors are pure chance?

    python benchmarks/random_errors.py results/waterbirds CAPTIONS.csv

Needs the data set's images.parquet and CLIP embeddings, and a table with `image` and `caption`.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from b2t.arrays import vectors_of
from b2t.config_files import load_settings
from b2t.data.vocabulary import built_in_vocabulary
from b2t.discovery import lexicon_of
from b2t.locations import DEFAULTS
from b2t.methods.keywords import candidate_keywords
from b2t.methods.scores import Candidates, outcomes, score_keywords
from b2t.models.cached import Models

SETTINGS = load_settings(DEFAULTS)
SPECIES = pl.col("image").str.slice(0, 3).cast(int)
ErrorCounts = Callable[[np.ndarray], np.ndarray]


def scenarios(images: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame, ErrorCounts]]:
    """A name, the images with their classes, and the errors per class given the classes' sizes."""
    captioned = images.drop_nulls("caption")
    species = images.filter(SPECIES % 4 == 0).with_columns(label=SPECIES.cast(str))
    merged = captioned.with_columns(label=((SPECIES - 1) // 4).cast(str))
    yield "2 classes, 15% each", captioned, lambda sizes: 0.15 * sizes
    yield "2 classes, 5% and 35%", captioned, lambda sizes: np.array([0.05, 0.35]) * sizes
    yield "2 classes, 10 errors each", captioned, lambda sizes: np.full(len(sizes), 10)
    yield "50 species, 20% each", species, lambda sizes: 0.2 * sizes
    yield "50 species, 2% to 50%", species, lambda sizes: np.linspace(0.02, 0.5, len(sizes)) * sizes
    yield (
        "50 groups of species, 2% to 50%",
        merged,
        lambda sizes: np.linspace(0.02, 0.5, len(sizes)) * sizes,
    )


def with_random_errors(images: pl.DataFrame, counts: ErrorCounts, seed: int) -> pl.DataFrame:
    sizes = images.group_by("label").len().sort("label")
    quotas = sizes.select("label", quota=pl.Series(counts(sizes["len"].to_numpy())).round())
    lots = pl.Series(np.random.default_rng(seed).random(images.height))
    rows = images.with_columns(lot=lots).join(quotas, on="label", maintain_order="left")
    wrong = pl.col("lot").rank().over("label") <= pl.col("quota")
    return rows.with_columns(prediction=pl.when(wrong).then(pl.lit("other")).otherwise("label"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--audits", type=int, default=200)
    arguments = parser.parse_args()
    captions = pl.read_csv(arguments.captions).select("image", "caption", weight=1.0)
    images = pl.read_parquet(arguments.results / "images.parquet").join(
        captions, on="image", how="left", maintain_order="left"
    )
    embeddings = pl.read_parquet(
        arguments.results / "embeddings" / f"{SETTINGS.scoring.clip}.parquet"
    )
    models, vocabulary = Models(SETTINGS.runtime, pl.thread_pool_size()), built_in_vocabulary()
    print(
        "scenario | audits | any significant keyword | any interval without zero | any positive "
        "caption keyword"
    )
    for name, classed, counts in scenarios(images):
        draws = [with_random_errors(classed, counts, seed) for seed in range(arguments.audits)]
        picked = [
            candidate_keywords(captions.with_columns(captioner=pl.lit("")), draw, SETTINGS.keywords)
            for draw in draws
        ]
        words = {word for keywords in picked for word in keywords["keyword"]}
        lexicon = lexicon_of(
            words, SETTINGS.scoring.template, SETTINGS.encoders[SETTINGS.scoring.clip], models
        )
        alarms = np.zeros(3, dtype=int)
        for draw, keywords in zip(draws, picked, strict=True):
            rows = outcomes(draw, captions)
            candidates = Candidates(
                keywords, {"vocabulary": vocabulary}, SETTINGS.keywords.max_words
            )
            scores = score_keywords(
                rows, vectors_of(rows, embeddings), candidates, lexicon, SETTINGS.scoring
            )
            every = pl.concat([scores.keywords, scores.pooled_keywords], how="diagonal")
            alarms += every.select(
                ours=pl.col("significant").any(),
                interval=((pl.col("ci_low") > 0) | (pl.col("ci_high") < 0)).any(),
                paper=(
                    pl.col("sources").list.contains("caption") & (pl.col("clip_score") > 0)
                ).any(),
            ).row(0)
        print(name, arguments.audits, *alarms, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
