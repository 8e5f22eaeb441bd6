"""Captions from a transformers vision-language chat model."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from transformers import AutoModelForImageTextToText, AutoProcessor

from b2t.config import Captioning
from b2t.data.decode import decode
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import from_pretrained, loading


def caption_images(
    pinned: Pinned, settings: Captioning, files: Sequence[tuple[str, str]], engine: Engine
) -> Iterator[list[str]]:
    """One sentence per image, without the opening that the model was handed."""
    folder = pinned.weights_folder()
    with loading(pinned.name):
        model = from_pretrained(AutoModelForImageTextToText, folder, dtype=engine.dtype)
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        content = [{"type": "image"}, {"type": "text", "text": settings.instruction}]
        question = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
    model.to(engine.device)
    _use_one_tile(processor.image_processor)
    tokenizer = processor.tokenizer
    tokenizer.padding_side = "left"
    prompt = f"{question} {settings.opening}".rstrip()
    stops = [index for token, index in tokenizer.get_vocab().items() if "." in token]
    stops.append(tokenizer.eos_token_id)
    tokenizing = threading.Lock()  # A fast tokenizer refuses two threads at once.

    def prepare(batch: Sequence[tuple[str, str]]) -> Any:
        images = [[decode(*file)] for file in batch]
        with tokenizing:
            return processor(
                text=[prompt] * len(batch), images=images, padding=True, return_tensors="pt"
            )

    def infer(inputs: Any) -> list[str]:
        tokens = model.generate(
            **inputs.to(engine.device, engine.dtype),
            max_new_tokens=settings.max_tokens,
            do_sample=False,
            eos_token_id=stops,
        )
        with tokenizing:
            answers = tokenizer.batch_decode(
                tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
            )
        return [" ".join(answer.partition(".")[0].split()) + "." for answer in answers]

    return engine.map("Captioning", files, prepare, infer, 4)


def _use_one_tile(image_processor: Any) -> None:
    """SmolVLM would otherwise blow each image up to 2,048 pixels and read it as 17 tiles."""
    if hasattr(image_processor, "max_image_size"):
        image_processor.do_image_splitting = False
        image_processor.size = image_processor.max_image_size
