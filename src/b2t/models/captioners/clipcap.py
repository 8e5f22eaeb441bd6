"""ClipCap (Mokady et al., 2021), the paper's captioner, from its published MLP checkpoints."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from b2t.config import Captioning
from b2t.models.cached import Files, Models
from b2t.models.captioners.stopping import stop_tokens
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading
from b2t.models.networks import load_encoder
from b2t.models.weights import read_weights

MAX_TOKENS = 67
HEAD_WIDTH = 64  # In every size of GPT-2.


class ClipCap(nn.Module):
    """Maps CLIP's unnormalised embedding to a prefix that GPT-2 continues."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        # Old versions of transformers saved the causal mask among the weights.
        weights = {
            name: tensor
            for name, tensor in read_weights(path).items()
            if not name.endswith((".attn.bias", ".attn.masked_bias"))
        }
        if "clip_project.model.0.weight" not in weights:
            raise ValueError("it is no ClipCap checkpoint with an MLP as its mapping network")
        vocabulary, width = weights["gpt.transformer.wte.weight"].shape
        layers = sum(name.endswith(".ln_1.weight") for name in weights)
        first, second = (
            nn.Linear(*weights[f"clip_project.model.{n}.weight"].T.shape) for n in (0, 2)
        )
        self.clip_project = nn.ModuleDict({"model": nn.Sequential(first, nn.Tanh(), second)})
        self.gpt: Any = GPT2LMHeadModel(
            GPT2Config(
                vocab_size=vocabulary, n_embd=width, n_layer=layers, n_head=width // HEAD_WIDTH
            )
        )
        self.load_state_dict(weights)
        self.eval()

    def generate(self, embeddings: torch.Tensor, stops: list[int]) -> torch.Tensor:
        """Greedy, for the whole batch, with a key-value cache."""
        prefix = self.clip_project["model"](embeddings).view(
            len(embeddings), -1, self.gpt.config.n_embd
        )
        return self.gpt.generate(
            inputs_embeds=prefix,
            attention_mask=prefix.new_ones(prefix.shape[:2], dtype=torch.long),
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            use_cache=True,
            eos_token_id=stops,
            pad_token_id=self.gpt.config.eos_token_id,
        )


def caption_images(
    pinned: Pinned, settings: Captioning, files: Files, models: Models, engine: Engine
) -> Iterator[list[str]]:
    with loading(pinned.name):
        model = ClipCap(Path(pinned.name)).to(engine.device, engine.dtype)
        tokenizer = AutoTokenizer.from_pretrained(
            models.pin(settings.clipcap.tokenizer).folder("*.json", "*.txt")
        )
    prepare, embed = load_encoder(models.pin(settings.clipcap.clip)).ready(engine)
    stops = stop_tokens(tokenizer, model.gpt.generation_config)
    batches = engine.map(
        "Captioning", files, prepare, lambda pixels: model.generate(embed(pixels), stops), 32
    )
    return (tokenizer.batch_decode(tokens, skip_special_tokens=True) for tokens in batches)
