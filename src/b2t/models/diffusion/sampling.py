"""The one guidance loop: classifier-free guidance, and Fair Diffusion's edits on top of it."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from diffusers.utils.torch_utils import randn_tensor
from PIL import Image

from b2t.config import Generation, Guidance
from b2t.models.diffusion.pipelines import StableDiffusion
from b2t.models.diffusion.requests import Request


def sample(
    model: StableDiffusion,
    requests: Sequence[Request],
    settings: Generation,
    edits: Guidance | None,
) -> torch.Tensor:
    """The final latents. With `edits`, each image is steered along its request's concept."""
    device, generators = model.unet.device, _generators(requests)
    scheduler = type(model.pipeline.scheduler).from_config(model.pipeline.scheduler.config)
    scheduler.set_timesteps(settings.steps, device=device)
    step_options = model.pipeline.prepare_extra_step_kwargs(generators, eta=0.0)
    texts = [*(None for _ in requests), *(request.prompt for request in requests)]
    if edits:
        texts += [request.concept for request in requests]
    condition = model.conditions(texts)
    scales = torch.tensor([request.scale for request in requests], device=device).view(-1, 1, 1, 1)
    latents = randn_tensor((len(requests), *model.latent_shape), generators, device, torch.float32)
    latents = latents * scheduler.init_noise_sigma
    momentum = torch.zeros_like(latents)
    for step, time in enumerate(scheduler.timesteps):
        inputs = scheduler.scale_model_input(latents, time).repeat(
            len(texts) // len(requests), 1, 1, 1
        )
        free, prompted, *concept = model.predict(inputs, time, condition).split(len(requests))
        # diffusers reads a guidance of 1 or less as none, and so do the model cards.
        prediction = free + max(settings.guidance, 1) * (prompted - free)
        if edits:
            edit = _strongest(scales * (concept[0] - free), edits.threshold)
            edit += edits.momentum_scale * momentum
            momentum = edits.momentum_beta * momentum + (1 - edits.momentum_beta) * edit
            if step >= edits.warmup_steps:
                prediction += edit
        latents = scheduler.step(prediction, time, latents, **step_options).prev_sample
    return latents


def _strongest(direction: torch.Tensor, quantile: float) -> torch.Tensor:
    """Semantic guidance (Brack et al., 2023) keeps the largest entries of each channel."""
    floor = direction.abs().flatten(2).quantile(quantile, dim=2)[..., None, None]
    return direction * (direction.abs() >= floor)


def sample_other_family(
    pipeline: Any, requests: Sequence[Request], settings: Generation
) -> list[Image.Image | None]:
    """By the pipeline's own loop. None where its safety checker objects."""
    wanted = {
        "num_inference_steps": settings.steps,
        "guidance_scale": settings.guidance,
        "height": settings.size,
        "width": settings.size,
    }
    known = inspect.signature(pipeline).parameters
    output = pipeline(
        prompt=[request.prompt for request in requests],
        generator=_generators(requests),
        **{key: value for key, value in wanted.items() if key in known and value is not None},
    )
    flags = output.get("nsfw_content_detected") or output.get("nsfw_detected")
    return [None if flags and flags[n] else image for n, image in enumerate(output.images)]


def _generators(requests: Sequence[Request]) -> list[torch.Generator]:
    # One per image and on the CPU, so that neither the batch nor the device changes the noise.
    return [torch.Generator().manual_seed(request.seed) for request in requests]
