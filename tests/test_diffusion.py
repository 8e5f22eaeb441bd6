"""Sampling and SD scores against diffusers' own pipelines. Random weights show only that."""

import diffusers
import numpy as np
import polars as pl
import pytest
import torch
from helpers import stored_keys
from PIL import Image
from pipelines import small_pipeline

from b2t.errors import B2TError
from b2t.models.cached import Models
from b2t.models.diffusion.distance import distances
from b2t.models.diffusion.pipelines import StableDiffusion
from b2t.models.diffusion.requests import Request
from b2t.models.diffusion.stored import StoredGenerator

PROMPT, STEPS = "a photo of a circle", 14


@pytest.fixture
def stored(settings, tmp_path):
    def build(pipeline, **changes):
        pipeline.save_pretrained(tmp_path / "model")
        generation = settings.generation.model_copy(
            update={"model": str(tmp_path / "model"), "steps": STEPS, **changes}
        )
        runtime = settings.runtime.model_copy(update={"store": tmp_path / "store"})
        return StoredGenerator(generation, Models(runtime, 2))

    return build


def pixels(images):
    return np.stack([np.asarray(Image.open(path), dtype=int) for path in images["path"]])


def by_diffusers(pipeline, seed, **options):
    generator = torch.Generator().manual_seed(seed)
    pipeline.set_progress_bar_config(disable=True)
    output = pipeline(
        PROMPT, num_inference_steps=STEPS, generator=generator, **{"guidance_scale": 7.5} | options
    )
    return np.asarray(output.images[0], dtype=int)


@pytest.mark.parametrize("family", ["sd1", "sd2", "sdxl", "ancestral", "other"])
def test_a_batch_gives_what_diffusers_gives_for_each_seed_alone(family, stored, tmp_path):
    pipeline = small_pipeline(family)
    ours = pixels(stored(pipeline).images([Request(PROMPT, seed) for seed in range(3)], tmp_path))
    assert np.abs(ours - [by_diffusers(pipeline, seed) for seed in range(3)]).max() <= 1
    assert np.abs(ours[0] - ours[1]).max() > 20


@pytest.mark.parametrize("family", ["sd1", "sd2"])
def test_steering_matches_the_semantic_pipeline(family, stored, settings, tmp_path):
    pipeline, edits = small_pipeline(family), settings.steering.guidance
    parts = {name: part for name, part in pipeline.components.items() if name != "image_encoder"}
    oracle = diffusers.SemanticStableDiffusionPipeline(**parts, requires_safety_checker=False)
    requests = [Request(PROMPT, 0, "red", -12.0), Request(PROMPT, 1, "cross", 4.0)]
    ours = pixels(stored(pipeline).images(requests, tmp_path, edits))
    for image, (_, seed, concept, scale) in zip(ours, requests, strict=True):
        theirs = by_diffusers(
            oracle,
            seed,
            editing_prompt=[concept],
            reverse_editing_direction=scale < 0,
            edit_guidance_scale=abs(scale),
            edit_warmup_steps=5,
            edit_threshold=0.95,
            edit_momentum_scale=0.5,
            edit_mom_beta=0.6,
        )
        assert np.abs(image - theirs).max() <= 1
        assert np.abs(image - by_diffusers(pipeline, seed)).max() > 3


def test_more_images_and_more_keywords_cost_only_themselves(stored, settings, tmp_path):
    generator = stored(small_pipeline("sdxl"))
    scores = []
    for count, keywords in ((2, ["red"]), (3, ["red", "cross"])):
        images = generator.images([Request(PROMPT, seed) for seed in range(count)], tmp_path)
        pairs = images.join(pl.DataFrame({"keyword": keywords}), how="cross")
        scores.append(
            generator.distances(pairs, settings.sd_score.model_copy(update={"noise": "mid"}))
        )
    stages = ("generated", "latents", "sd_distances")
    assert [len(stored_keys(tmp_path / "store", stage)) for stage in stages] == [3, 3, 6]
    assert scores[0][0] == scores[1][0] > 0


@pytest.mark.parametrize("scale_latents", [True, False])
def test_equation_2_as_written(scale_latents, stored, settings, tmp_path):
    pipeline = small_pipeline("sd1")
    generator = stored(pipeline)
    images = generator.images([Request(PROMPT, 0)], tmp_path)
    chosen = settings.sd_score.model_copy(update={"scale_latents": scale_latents, "noise": "clean"})
    with torch.no_grad():
        picture = torch.from_numpy(pixels(images)).permute(0, 3, 1, 2) / 127.5 - 1
        latent = pipeline.vae.encode(picture).latent_dist.mean * (0.18215 if scale_latents else 1)
        prompted, red = (
            pipeline.unet(latent, 0, pipeline.encode_prompt(text, "cpu", 1, False)[0]).sample
            for text in (PROMPT, "red")
        )
    ours = generator.distances(images.with_columns(keyword=pl.lit("red")), chosen)
    assert ours[0] == pytest.approx(float((red - prompted).norm()), rel=1e-3)


@torch.no_grad()
def test_noise_is_shared_and_velocity_is_turned_into_noise():
    pipeline, latent = small_pipeline("sd2"), torch.randn(4, 8, 8)
    scores = {}
    for target in ("v_prediction", "epsilon"):
        pipeline.scheduler = diffusers.EulerDiscreteScheduler.from_config(
            pipeline.scheduler.config, prediction_type=target
        )
        scores[target] = distances(
            StableDiffusion(pipeline, None), latent, PROMPT, [PROMPT, "red"], (900, 901), 3, 0
        )
    assert scores["epsilon"][0] == pytest.approx(0, abs=1e-4)
    signal = float(pipeline.scheduler.alphas_cumprod[900].sqrt())
    assert scores["v_prediction"][1] == pytest.approx(signal * scores["epsilon"][1], rel=1e-4)


def test_another_family_is_refused_a_score(stored, settings, tmp_path):
    generator = stored(small_pipeline("other"))
    pairs = generator.images([Request(PROMPT, 0)], tmp_path).with_columns(keyword=pl.lit("red"))
    with pytest.raises(
        B2TError, match="LatentConsistencyModelPipeline, but SD scores and steering need"
    ):
        generator.distances(pairs, settings.sd_score)
