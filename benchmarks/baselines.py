"""What b2t is timed against, from stock transformers and open_clip.

A is the paper's procedure: captions one at a time, everything in float32. B is a competent
script: batches in reduced precision from a DataLoader. Both read one tile per image and stop at
the first full stop, as b2t does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image
from torch.utils.data import DataLoader
from transformers import AutoModelForImageTextToText, AutoProcessor, AutoTokenizer

from b2t.arrays import FloatArray, unit
from b2t.config import Captioning
from b2t.models.captioners.clipcap import MAX_TOKENS, ClipCap

Captioner = Callable[[Sequence[str]], list[str]]


@dataclass
class Baseline:
    device: torch.device
    dtype: torch.dtype
    batched: bool

    def loader(
        self, paths: Sequence[str], size: int, collate: Callable[[list[Image.Image]], Any]
    ) -> DataLoader:
        on_gpu = self.device.type == "cuda"
        return DataLoader(
            paths,
            size * (8 if on_gpu else 1) if self.batched else size,
            collate_fn=lambda batch: collate([Image.open(path).convert("RGB") for path in batch]),
            num_workers=min(torch.get_num_threads(), 8) if self.batched else 0,
        )

    def captioner(self, settings: Captioning) -> Captioner:
        if Path(settings.model).is_file():
            return self._clipcap(settings)
        model = AutoModelForImageTextToText.from_pretrained(settings.model, dtype=self.dtype).to(
            self.device
        )
        processor = AutoProcessor.from_pretrained(
            settings.model, do_image_splitting=False, size={"longest_edge": 512}
        )
        content = [{"type": "image"}, {"type": "text", "text": settings.instruction}]
        question = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        stops = [index for token, index in processor.tokenizer.get_vocab().items() if "." in token]

        def collate(images: list[Image.Image]) -> Any:
            texts = [f"{question} {settings.opening}"] * len(images)
            return processor(text=texts, images=[[image] for image in images], return_tensors="pt")

        def caption(paths: Sequence[str]) -> list[str]:
            texts = []
            for inputs in self.loader(paths, 8 if self.batched else 1, collate):
                tokens = model.generate(
                    **inputs.to(self.device, self.dtype),
                    max_new_tokens=settings.max_tokens,
                    do_sample=False,
                    eos_token_id=[*stops, processor.tokenizer.eos_token_id],
                )
                texts += processor.batch_decode(
                    tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
                )
            return [text.strip() for text in texts]

        return caption

    def _clipcap(self, settings: Captioning) -> Captioner:
        model = ClipCap(Path(settings.model)).to(self.device, self.dtype)
        clip, tokenizer = (
            Clip(self, settings.clipcap.clip),
            AutoTokenizer.from_pretrained(settings.clipcap.tokenizer),
        )
        stop = tokenizer.encode(".")

        def without_cache(embedding: torch.Tensor) -> list[int]:
            states, tokens = (
                model.clip_project["model"](embedding).view(1, -1, model.gpt.config.n_embd),
                [],
            )
            while len(tokens) < MAX_TOKENS and tokens[-1:] != stop:
                tokens.append(int(model.gpt(inputs_embeds=states).logits[0, -1].argmax()))
                states = torch.cat(
                    [states, model.gpt.transformer.wte.weight[tokens[-1]][None, None]], dim=1
                )
            return tokens

        def caption(paths: Sequence[str]) -> list[str]:
            rows = []
            for embeddings in clip.features(paths, 32 if self.batched else 1):
                rows += (
                    model.generate(embeddings, stop).tolist()
                    if self.batched
                    else [without_cache(embeddings)]
                )
            return tokenizer.batch_decode(rows, skip_special_tokens=True)

        return caption


class Clip:
    def __init__(self, baseline: Baseline, name: str) -> None:
        self.baseline, self.tokenizer = baseline, open_clip.get_tokenizer(f"hf-hub:{name}")
        model, self.preprocess = open_clip.create_model_from_pretrained(f"hf-hub:{name}")
        self.model = model.eval().to(baseline.device, baseline.dtype)

    def features(self, paths: Sequence[str], size: int) -> list[torch.Tensor]:
        batches = self.baseline.loader(
            paths, size, lambda images: torch.stack([*map(self.preprocess, images)])
        )
        return [
            self.model.encode_image(batch.to(self.baseline.device, self.baseline.dtype))
            for batch in batches
        ]

    def images(self, paths: Sequence[str]) -> FloatArray:
        return unit(torch.cat(self.features(paths, 32)).float().cpu().numpy())

    def texts(self, texts: Sequence[str]) -> FloatArray:
        batches = self.tokenizer(list(texts)).to(self.baseline.device).split(64)
        return unit(
            np.concatenate(
                [self.model.encode_text(batch).float().cpu().numpy() for batch in batches]
            )
        )
