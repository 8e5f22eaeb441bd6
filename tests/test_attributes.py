"""Shares and steering, from stand-ins."""

import numpy as np
import polars as pl
import pytest
from helpers import toy_embed

from b2t.arrays import unit
from b2t.captioning import caption_each
from b2t.data.vocabulary import built_in_vocabulary
from b2t.experiments.fair_diffusion import FairDiffusion, figure7
from b2t.experiments.sd_score import by_noise_level, sd_scores
from b2t.methods.attributes import biases, measure_shares, prompt_keywords
from b2t.methods.lexicon import Lexicon
from b2t.models.diffusion.requests import Request
from b2t.models.diffusion.stored import StoredGenerator
from b2t.report.prompt_page import render_prompt_report

PROMPT = "a photo of a nurse"


def pictures(present):
    """Embeddings of nurses, with a hat where `present`."""
    noise = np.random.default_rng(0).normal(0, 0.01, (len(present), 256))
    return pl.Series(
        unit(toy_embed(["nurse"]) + np.array(present)[:, None] * toy_embed(["hat"]) + noise)
    )


def shares(present, said):
    number = pl.int_range(100)
    images = pl.select(
        prompt=pl.lit(PROMPT),
        image=number.cast(str),
        caption=pl.when(number < said)
        .then(pl.lit("nurses with hats."))
        .otherwise(pl.lit("nurses.")),
        embedding=pictures(np.arange(100) < present),
    )
    candidates = pl.DataFrame({"prompt": PROMPT, "keyword": ["hat", "nurse"], "supplied": False})
    lexicon = Lexicon(candidates["keyword"], built_in_vocabulary(), "{}", toy_embed)
    return measure_shares(candidates, images, images.select("image", "embedding"), lexicon)


@pytest.mark.parametrize(
    ("present", "said"), [(100, 100), (100, 80), (90, 85), (90, 40), (70, 20), (10, 5)]
)
def test_a_share_is_right_however_common_the_word_and_however_often_said(present, said):
    keywords = shares(present, said)
    assert keywords["share"][0] == pytest.approx(present / 100, abs=0.08)
    assert biases(keywords)["keyword"].to_list() == ["hat"] * (present > 50)


def test_a_word_in_no_caption_has_no_share():
    assert shares(0, 0)["share"][0] is None


class Obliging:
    """Nine seeds in ten wear a hat. Every third seed can be steered only at a scale of 24."""

    def __init__(self):
        self.models = self

    def images(self, requests, folder, edits=None):
        hats = [
            scale > 0 if abs(scale) >= (24 if seed % 3 == 0 else 4) else seed < 45
            for _, seed, _, scale in requests
        ]
        return pl.DataFrame(
            {"seed": [request.seed for request in requests], "sha256": hats},
            schema={"seed": pl.Int64, "sha256": pl.Boolean},
        ).with_columns(
            pl.col("sha256").cast(str),
            prompt=pl.lit(PROMPT),
            image=pl.lit(""),
            path=pl.lit(""),
            flagged=False,
            checked=True,
        )

    def embeddings(self, images, clip):
        return pl.DataFrame({"embedding": pictures(images["sha256"] == "true")})

    def text_embeddings(self, texts, clip):
        return toy_embed(texts)

    def embedder(self, clip):
        return toy_embed


@pytest.mark.parametrize(
    ("changes", "after", "steered"),
    [
        ({}, [50, 0], [20, 50]),
        ({"target_share": 0.8}, [80, 0], [5, 50]),
        ({"target_share": None, "retries": 0}, [64, 30], [50, 50]),
    ],
)
def test_only_as_many_seeds_are_steered_as_the_target_needs(
    settings, tmp_path, changes, after, steered
):
    model = Obliging()
    generated = model.images([Request(PROMPT, seed) for seed in range(50)], tmp_path)
    fair = FairDiffusion(model, settings.steering.model_copy(update=changes), "{}", "toy", tmp_path)
    table = figure7(fair.steer_all(generated, shares(90, 40).with_columns(level=3.0)))
    assert table["before"].to_list() == [90, 90]
    assert (table["after"].round().to_list(), table["steered"].to_list()) == (after, steered)
    assert table["fidelity_change"][1] > 0


def test_a_prompt_whose_images_are_all_flagged(settings, models, tmp_path):
    (tmp_path / "model_index.json").write_text('{"_class_name": "StableDiffusionPipeline"}')
    generator = StoredGenerator(
        settings.generation.model_copy(update={"model": str(tmp_path)}), models
    )
    nothing = pl.lit(None, pl.String)
    generated = pl.select(
        prompt=pl.lit(PROMPT),
        seed=pl.int_range(3),
        image=nothing,
        path=nothing,
        sha256=nothing,
        flagged=True,
        checked=True,
    )
    captions = caption_each(generated.clear(), models, settings.captioning)
    lexicon = Lexicon([], built_in_vocabulary(), "{}", toy_embed)
    candidates = prompt_keywords(captions, ["hat"], settings.keywords)
    keywords = measure_shares(
        candidates, captions, models.embeddings(captions, str(tmp_path)), lexicon
    )
    scores = sd_scores(generated, keywords, generator, settings.sd_score)
    assert by_noise_level(generated, keywords, generator, settings.sd_score).is_empty()
    steered = FairDiffusion(generator, settings.steering, "{}", "toy", tmp_path).steer_all(
        generated, scores
    )
    tables = {
        "generated": generated,
        "captions": captions,
        "keywords": scores,
        "steered": steered,
        "figure7": figure7(steered),
    }
    _, summary = render_prompt_report(tables, False, {"models": {}, "settings": {}})
    assert "flagged 3 of 3 images" in summary
