"""The SD score of single images: Equations 2 and 3 before the mean."""

from collections.abc import Sequence

import torch
from diffusers import DDPMScheduler

from b2t.models.diffusion.pipelines import StableDiffusion


def distances(
    model: StableDiffusion,
    latent: torch.Tensor,
    prompt: str,
    keywords: Sequence[str],
    interval: tuple[int, int] | None,
    draws: int,
    seed: int,
) -> list[float]:
    """Per keyword, the L2 distance from its predicted noise to the prompt's, averaged over draws.

    The prompt and all keywords see the same noisy latents, so only the text differs.
    """
    config, device = model.pipeline.scheduler.config, model.unet.device
    # Whatever samples the images, the denoiser was trained on DDPM's noising.
    schedule = DDPMScheduler.from_config(config)
    if interval is None:
        times, noisy = torch.zeros(1, dtype=torch.long), latent[None]
    else:
        generator = torch.Generator().manual_seed(seed)
        times = torch.randint(*interval, (draws,), generator=generator)
        times = times * len(schedule) // 1000
        noise = torch.randn((draws, *latent.shape), generator=generator)
        noisy = schedule.add_noise(latent.expand_as(noise), noise, times)
    rows = [(draw, text) for draw in range(len(times)) for text in (prompt, *keywords)]
    size = model.batch_size(usual=21, most=256)
    predictions = []
    for start in range(0, len(rows), size):
        chosen, texts = map(list, zip(*rows[start : start + size], strict=True))
        predictions.append(
            model.predict(
                noisy[chosen].to(device), times[chosen].to(device), model.conditions(texts)
            )
        )
    by_draw = torch.cat(predictions).view(len(times), 1 + len(keywords), -1)
    gaps = (by_draw[:, 1:] - by_draw[:, :1]).norm(dim=2).cpu()
    signal = schedule.alphas_cumprod[times, None]
    to_noise = {
        "epsilon": 1,
        "v_prediction": signal.sqrt(),
        "sample": (signal / (1 - signal)).sqrt(),
    }
    return (gaps * to_noise[config.get("prediction_type", "epsilon")]).mean(dim=0).tolist()
