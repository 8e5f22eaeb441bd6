"""SD scores against the paper's procedure: float32, batches of 5, encoding again for each keyword.

python benchmarks/sd_score.py [--model NAME] [--family sd1|sd2|sdxl] [--images 50] [--keywords 20]

Without --model, the family's denoiser and autoencoder are built at full size with random weights.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import polars as pl
import torch
from PIL import Image
from scipy.stats import kendalltau
from timing import seconds
from transformers import CLIPTextModel, CLIPTextModelWithProjection

from b2t.config_files import load_settings
from b2t.data.inspection import with_hashes
from b2t.data.vocabulary import built_in_vocabulary
from b2t.locations import DEFAULTS
from b2t.models.cached import Models
from b2t.models.diffusion.pipelines import StableDiffusion, load_pipeline
from b2t.models.diffusion.stored import StoredGenerator
from b2t.models.diffusion.tiny import untrained_pipeline
from b2t.models.engine import Engine

PROMPT = "a photo of a nurse"
DENOISERS = {
    "sd1": {"sample_size": 64, "cross_attention_dim": 768},
    "sd2": {
        "sample_size": 96,
        "cross_attention_dim": 1024,
        "attention_head_dim": (5, 10, 20, 20),
        "use_linear_projection": True,
    },
    "sdxl": {
        "sample_size": 128,
        "cross_attention_dim": 2048,
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        "up_block_types": ("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        "block_out_channels": (320, 640, 1280),
        "attention_head_dim": (5, 10, 20),
        "transformer_layers_per_block": (1, 2, 10),
        "use_linear_projection": True,
        "addition_embed_type": "text_time",
        "addition_time_embed_dim": 256,
        "projection_class_embeddings_input_dim": 2816,
    },
}


def random_pipeline(family: str) -> Any:
    parts = untrained_pipeline().components
    tokenizer, text = parts["tokenizer"], parts["text_encoder"].config.to_dict()
    tokenizer.model_max_length = 77

    def encoder(kind: Any, width: int) -> Any:
        sizes = {"hidden_size": width, "projection_dim": width, "max_position_embeddings": 77}
        return kind(kind.config_class(**text | sizes))

    unet = diffusers.UNet2DConditionModel(**DENOISERS[family])
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    )
    target = "v_prediction" if family == "sd2" else "epsilon"
    scheduler = diffusers.DDIMScheduler.from_config(
        parts["scheduler"].config, prediction_type=target
    )
    if family == "sdxl":
        encoders = encoder(CLIPTextModel, 768), encoder(CLIPTextModelWithProjection, 1280)
        return diffusers.StableDiffusionXLPipeline(
            vae, *encoders, tokenizer, tokenizer, unet, scheduler
        )
    own = {
        "vae": vae,
        "unet": unet,
        "scheduler": scheduler,
        "text_encoder": encoder(CLIPTextModel, unet.config.cross_attention_dim),
    }
    return diffusers.StableDiffusionPipeline(**parts | own, requires_safety_checker=False)


@torch.no_grad()
def paper_scores(model: StableDiffusion, paths: list[str], keywords: list[str]) -> list[float]:
    scores = []
    for keyword in keywords:
        gaps = []
        for start in range(0, len(paths), 5):
            latents = model.scale(
                model.encode([Image.open(path) for path in paths[start : start + 5]])
            )
            prompted, other = (
                model.predict(latents, 0, model.conditions([text] * len(latents)))
                for text in (PROMPT, keyword)
            )
            gaps += (other - prompted).flatten(1).norm(dim=1).tolist()
        scores.append(float(np.mean(gaps)))
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--family", choices=DENOISERS, default="sd1")
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--keywords", type=int, default=20)
    parser.add_argument("--size", type=int, help="pixels per side, if not the model's own")
    arguments = parser.parse_args()
    threads, keywords = torch.get_num_threads(), list(built_in_vocabulary()[: arguments.keywords])
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.model:
            torch.manual_seed(0)
            random_pipeline(arguments.family).save_pretrained(f"{scratch}/model")
        generation = {"model": arguments.model or f"{scratch}/model", "size": arguments.size}
        settings = load_settings(
            DEFAULTS, {"runtime": {"store": f"{scratch}/store"}, "generation": generation}
        )
        generator = StoredGenerator(settings.generation, Models(settings.runtime, threads))
        paths = [str(Path(scratch, f"{number}.png")) for number in range(arguments.images)]
        for seed, path in enumerate(paths):
            Image.fromarray(
                np.random.default_rng(seed).integers(256, size=(8, 8, 3), dtype=np.uint8)
            ).resize((512, 512)).save(path)
        images = with_hashes(pl.DataFrame({"path": paths, "prompt": PROMPT}))
        pairs = images.join(
            pl.DataFrame({"keyword": keywords}), how="cross", maintain_order="left_right"
        )
        engine, theirs = Engine(settings.runtime, threads, exact=True), []

        def paper() -> None:
            model = StableDiffusion(load_pipeline(generator.pinned, engine, True), arguments.size)
            theirs.extend(paper_scores(model, paths, keywords))

        slow, fast = seconds(paper), seconds(lambda: generator.distances(pairs, settings.sd_score))
        ours = (
            generator.distances(pairs, settings.sd_score)
            .to_numpy()
            .reshape(len(paths), -1)
            .mean(axis=0)
        )
    print(
        f"{len(paths)} images and {len(keywords)} keywords on {engine.device}, loading included: "
        "the paper's procedure "
        f"{slow:.1f} s, b2t {fast:.1f} s, {slow / fast:.2f}x. Kendall's tau of the rankings: "
        f"{kendalltau(ours, theirs).statistic:.3f}"
    )


if __name__ == "__main__":
    main()
