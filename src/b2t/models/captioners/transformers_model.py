"""Captions from a transformers model: a chat model, BLIP, BLIP-2, GIT or an encoder-decoder."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from transformers import (
    AttentionInterface,
    AttentionMaskInterface,
    AutoImageProcessor,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from b2t.config import Captioning
from b2t.data.decode import ENOUGH_PIXELS, decode
from b2t.models.cached import Files, Models
from b2t.models.captioners.stopping import stop_tokens
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.kernels import attention_in_blocks, pack_for_cpu
from b2t.models.loading import from_pretrained, loading

Encode = Callable[[list[Image.Image]], Any]


def caption_images(
    pinned: Pinned, settings: Captioning, files: Files, models: Models, engine: Engine
) -> Iterator[list[str]]:
    """Without any text that the model was handed."""
    folder = pinned.weights_folder()
    with loading(pinned.name):
        model = from_pretrained(AutoModelForImageTextToText, folder, dtype=engine.dtype)
        encode, tokenizer = _encoder(folder, settings)
    model.to(engine.device)
    if engine.packs:
        _tune_for_cpu(model)
    tokenizer.padding_side = "left"
    # BLIP sets its own end token, and refuses another.
    own_end = model.config.model_type == "blip"
    stopping = {} if own_end else {"eos_token_id": stop_tokens(tokenizer, model.generation_config)}
    tokenizing = threading.Lock()  # A fast tokenizer refuses two threads at once.

    def prepare(batch: Files) -> Any:
        images = [decode(*file, ENOUGH_PIXELS) for file in batch]
        with tokenizing:
            return encode(images)

    def infer(inputs: Any) -> list[str]:
        tokens = model.generate(
            **inputs.to(engine.device, engine.dtype),
            max_new_tokens=settings.max_tokens,
            do_sample=False,
            num_beams=1,
            **stopping,
        )
        given = inputs.get("input_ids")
        if given is not None and tokens[:, : given.shape[1]].equal(given):
            tokens = tokens[:, given.shape[1] :]
        with tokenizing:
            return tokenizer.batch_decode(tokens, skip_special_tokens=True)

    return engine.map("Captioning", files, prepare, infer, 8)


def _tune_for_cpu(model: Any) -> None:
    """Only SmolVLM: packing doubles the memory of a model's weights."""
    if model.config.model_type in ("idefics3", "smolvlm") and model.num_parameters() < 1e9:
        AttentionInterface.register("in_blocks", attention_in_blocks)
        AttentionMaskInterface.register("in_blocks", AttentionMaskInterface()["sdpa"])
        model.model.vision_model.set_attn_implementation("in_blocks")
        pack_for_cpu(model)


def _encoder(folder: Path, settings: Captioning) -> tuple[Encode, Any]:
    """What turns images into the model's inputs, and the tokenizer."""
    processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(processor, "tokenizer"):  # Encoder-decoders have the two halves apart.
        pixels, tokenizer = (
            half.from_pretrained(folder, trust_remote_code=False)
            for half in (AutoImageProcessor, AutoTokenizer)
        )
        return lambda images: pixels(images, return_tensors="pt"), tokenizer
    prompt = settings.task_prompt
    if chats := bool(processor.chat_template):
        content = [{"type": "image"}, {"type": "text", "text": settings.instruction}]
        question = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        prompt = f"{question} {settings.opening}".rstrip()
        _use_one_tile(processor.image_processor)

    def encode(images: list[Image.Image]) -> Any:
        text = {"text": [prompt] * len(images), "padding": True} if prompt else {}
        return processor(
            images=[[image] for image in images] if chats else images, **text, return_tensors="pt"
        )

    return encode, processor.tokenizer


def _use_one_tile(image_processor: Any) -> None:
    """SmolVLM would otherwise blow each image up to 2,048 pixels and read it as 17 tiles."""
    if hasattr(image_processor, "max_image_size"):
        image_processor.do_image_splitting = False
        image_processor.size = image_processor.max_image_size
