"""The demo's model: a real Stable Diffusion pipeline, small enough to train on a CPU."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import torch
import transformers
from diffusers import AutoencoderKL, DDPMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from torch import nn
from torch.nn.functional import mse_loss
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from b2t.config import TinyTraining
from b2t.data.shapes import SIDE, WORDS, Captioned, Shape
from b2t.models.cached import STAGE_VERSIONS, Models
from b2t.models.checkpoint import Checkpoint
from b2t.progress import Bar
from b2t.store import digest

PICTURES, TOKENS, TEXT_WIDTH = 3000, 10, 32
# Flat colour shows through far more noise than a photo does. At a spread of 1, an image's colour
# would be settled before Fair Diffusion's warm-up ends.
LATENT_SPREAD = 0.3


def train_tiny_pipeline(folder: Path, settings: TinyTraining, models: Models) -> None:
    """Checkpoints stay in the store, so a second run only draws the pictures and saves."""
    recipe = settings.params() | {"stage_version": STAGE_VERSIONS["tiny_pipelines"]}
    checkpoints = models.runtime.store / "tiny_pipelines" / digest(recipe)[:16]
    torch.set_num_threads(models.threads)
    torch.manual_seed(0)
    rng = random.Random(0)
    shapes = [Shape.sample(rng) for _ in range(PICTURES)]
    pictures = np.stack([np.asarray(shape.draw(rng)) for shape in shapes])
    pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2) / 127.5 - 1
    pipeline = untrained_pipeline()
    vae, unet, scheduler = pipeline.vae, pipeline.unet, pipeline.scheduler

    def reconstruction_loss() -> torch.Tensor:
        batch = pixels[torch.randint(PICTURES, (8,))]
        posterior = vae.encode(batch).latent_dist
        return mse_loss(vae.decode(posterior.sample()).sample, batch) + 1e-6 * posterior.kl().mean()

    optimise = partial(_optimise, checkpoints, models.runtime.flush_seconds)
    optimise("autoencoder", vae, reconstruction_loss, settings.autoencoder_steps)
    with torch.no_grad():
        latents = torch.cat([vae.encode(batch).latent_dist.mode() for batch in pixels.split(100)])
    vae.register_to_config(scaling_factor=LATENT_SPREAD / float(latents.std()))
    latents *= vae.config.scaling_factor

    examples = Captioned(shapes)

    def denoising_loss() -> torch.Tensor:
        wording = random.Random(torch.initial_seed())
        drawn, texts = map(list, zip(*(examples.sample(wording) for _ in range(48)), strict=True))
        tokens = pipeline.tokenizer(
            texts, padding="max_length", truncation=True, return_tensors="pt"
        )
        clean, noise = latents[drawn], torch.randn_like(latents[drawn])
        times = torch.randint(scheduler.config.num_train_timesteps, (len(drawn),))
        noisy, context = (
            scheduler.add_noise(clean, noise, times),
            pipeline.text_encoder(tokens.input_ids)[0],
        )
        return mse_loss(
            unet(noisy, times, context).sample, scheduler.get_velocity(clean, noise, times)
        )

    denoiser = nn.ModuleList([unet, pipeline.text_encoder])
    optimise("denoiser", denoiser, denoising_loss, settings.denoiser_steps)
    transformers.logging.disable_progress_bar()
    pipeline.save_pretrained(folder)


def untrained_pipeline() -> StableDiffusionPipeline:
    tokenizer = _tokenizer()
    text = CLIPTextConfig(
        vocab_size=len(tokenizer),
        hidden_size=TEXT_WIDTH,
        intermediate_size=2 * TEXT_WIDTH,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=TOKENS,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    return StableDiffusionPipeline(
        vae=AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 3,
            up_block_types=("UpDecoderBlock2D",) * 3,
            block_out_channels=(16, 16, 32),
            norm_num_groups=4,
            mid_block_add_attention=False,
            sample_size=SIDE,
        ),
        text_encoder=CLIPTextModel(text),
        tokenizer=tokenizer,
        unet=UNet2DConditionModel(
            sample_size=SIDE // 4,
            down_block_types=("DownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "UpBlock2D"),
            block_out_channels=(32, 48),
            layers_per_block=1,
            norm_num_groups=8,
            cross_attention_dim=TEXT_WIDTH,
            attention_head_dim=2,
            # Through cross-attention alone, so small a network barely learns to heed the text.
            addition_embed_type="text",
            addition_embed_type_num_heads=2,
            resnet_time_scale_shift="scale_shift",
        ),
        # Stable Diffusion 2's schedule and target. Fresh noise at each step heals an edit's scars.
        scheduler=DDPMScheduler(
            beta_start=0.00085,
            beta_end=0.012,
            beta_schedule="scaled_linear",
            prediction_type="v_prediction",
            clip_sample=False,
            steps_offset=1,
        ),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )


def _tokenizer() -> CLIPTokenizer:
    """One token for each word of the training captions; other words are spelt out."""
    letters = [[*word[:-1], f"{word[-1]}</w>"] for word in sorted(WORDS, key=len, reverse=True)]
    merges = [("".join(word[:n]), word[n]) for word in letters for n in range(1, len(word))]
    singles = [letter + end for letter in ascii_lowercase for end in ("", "</w>")]
    tokens = dict.fromkeys([*singles, *map("".join, merges), "<|startoftext|>", "<|endoftext|>"])
    return CLIPTokenizer(
        {token: number for number, token in enumerate(tokens)},
        list(dict.fromkeys(merges)),
        model_max_length=TOKENS,
    )


def _optimise(
    checkpoints: Path,
    save_seconds: float,
    name: str,
    network: nn.Module,
    loss: Callable[[], torch.Tensor],
    steps: int,
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 3e-3, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    checkpoint = Checkpoint(
        checkpoints / f"{name}.pt",
        {"network": network, "optimiser": optimiser, "schedule": schedule},
        save_seconds,
    )
    checkpoint.restore()
    for step in Bar(range(schedule.last_epoch, steps), desc=f"Training the {name}"):
        torch.manual_seed(step)  # So a resumed run takes the same steps as an unbroken one.
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        checkpoint.save({}, last=step + 1 == steps)
