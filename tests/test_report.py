"""The report at scale, from stand-in embeddings."""

from types import SimpleNamespace

import numpy as np
import polars as pl
from helpers import picture, toy_embed

from b2t.arrays import unit
from b2t.discovery import discover
from b2t.report.page import render_report
from b2t.store import file_digest


def test_a_thousand_classes_give_a_small_page(settings, browser, tmp_path):
    number = pl.int_range(20_000)
    predictions = pl.select(
        image=number.cast(str),
        sha256=number.cast(str),
        label="class " + (number // 20).cast(str),
        snow=number % 4 == 0,
    )
    predictions = predictions.with_columns(
        prediction=pl.when("snow").then(pl.lit("other")).otherwise("label")
    )
    noise = np.random.default_rng(0).normal(0, 0.05, (20_000, 256))
    vectors = unit(predictions["snow"].to_numpy()[:, None] * toy_embed(["snow"]) + noise)
    captions = predictions.select("image", caption=pl.lit("an animal."), weight=1.0)
    audit = discover(
        predictions,
        captions,
        pl.DataFrame(schema={"label": pl.String, "keyword": pl.String}),
        predictions.select("image", embedding=pl.Series(vectors)),
        settings=settings.scoring,
        max_words=3,
        class_names={},
        clip="toy",
        models=SimpleNamespace(embedder=lambda clip: toy_embed),
    )
    assert audit.findings.select("label", "keyword").rows() == [(None, "snow")]

    path = picture(tmp_path / "a.png")
    tables = vars(audit) | {
        "captions": captions,
        "predictions": predictions.with_columns(
            path=pl.lit(str(path)), sha256=pl.lit(file_digest(path))
        ),
    }
    html, _ = render_report(
        "wide", tables, {}, {}, {"models": {}, "settings": {"scoring": settings.scoring.params()}}
    )
    assert len(html) < 3_000_000
    page = browser.new_page()
    page.set_content(html)
    assert page.locator("details.class .chart").count() == 1001
    assert page.locator("details.class[open]").count() == 4
