"""Each kind of captioner in its real architecture and files, small and with random weights."""

import json

import open_clip
import polars as pl
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

from b2t.captioning import caption, caption_each
from b2t.data.inspection import with_hashes
from b2t.errors import B2TError
from b2t.methods.keywords import candidate_keywords
from b2t.models.cached import Models

SMALL = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
VISION = SMALL | {"image_size": 32, "patch_size": 8, "initializer_range": 0.5}
CLIP = {
    "embed_dim": 32,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
    "text_cfg": {"layers": 1, "width": 32, "heads": 2},
}


@pytest.fixture
def images(drawn):
    names = ["images/001.png", "images/080.png", "images/100.png"]
    return with_hashes(
        pl.DataFrame({"image": names, "path": [str(drawn / name) for name in names]})
    )


@pytest.fixture
def captioned(images, settings, tmp_path):
    torch.manual_seed(0)
    runtime = settings.runtime.model_copy(
        update={"store": tmp_path / "store", "precision": "float32"}
    )

    def run(model, **changes):
        chosen = settings.captioning.model_validate(
            settings.captioning.params() | {"model": str(model), "max_tokens": 5, **changes}
        )
        return caption_each(images, Models(runtime, 2), chosen)["caption"].to_list()

    return run


def sentence(text):
    return " ".join(text.partition(".")[0].split()) + "."


def gpt2_tokenizer():
    return transformers.AutoTokenizer.from_pretrained(
        "openai-community/gpt2", pad_token="<|endoftext|>"
    )


def save_open_clip(folder, model, config):
    folder.mkdir()
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    return open_clip.create_model_from_pretrained(f"local-dir:{folder}")


def blip():
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"word{n}" for n in range(60))]
    tokenizer = transformers.BertTokenizer({word: n for n, word in enumerate(words)})
    text = SMALL | {
        "vocab_size": len(words),
        "bos_token_id": 2,
        "sep_token_id": 3,
        "encoder_hidden_size": 32,
        "initializer_range": 0.5,
    }
    model = transformers.BlipForConditionalGeneration(
        transformers.BlipConfig(text_config=text, vision_config=VISION)
    )
    return model, transformers.BlipProcessor(transformers.BlipImageProcessor(size=32), tokenizer)


def blip2():
    processor = transformers.Blip2Processor(
        transformers.BlipImageProcessor(size=32), gpt2_tokenizer(), num_query_tokens=4
    )
    text = {
        "model_type": "opt",
        "vocab_size": len(processor.tokenizer),
        "ffn_dim": 32,
        "word_embed_proj_dim": 32,
        "init_std": 0.5,
    }
    config = transformers.Blip2Config(
        vision_config=VISION,
        qformer_config=SMALL | {"encoder_hidden_size": 32},
        text_config=text | {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2},
        num_query_tokens=4,
        image_token_index=processor.tokenizer.convert_tokens_to_ids("<image>"),
    )
    return transformers.Blip2ForConditionalGeneration(config), processor


def encoder_decoder():
    decoder = transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, initializer_range=0.5)
    config = transformers.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        transformers.ViTConfig(**VISION), decoder
    )
    model = transformers.VisionEncoderDecoderModel(config)
    model.generation_config.update(decoder_start_token_id=50256, pad_token_id=50256)
    return model, transformers.ViTImageProcessor(size=32)


@pytest.mark.parametrize("build", [blip, blip2, encoder_decoder])
def test_a_batch_gives_what_transformers_gives_one_by_one(build, captioned, images, tmp_path):
    model, processor = build()
    tokenizer = getattr(processor, "tokenizer", None) or gpt2_tokenizer()
    for part in (model.eval(), processor, tokenizer):
        part.save_pretrained(tmp_path / "model")
    expected = [
        model.generate(**processor(images=Image.open(path), return_tensors="pt"), max_new_tokens=5)
        for path in images["path"]
    ]
    expected = [
        sentence(tokenizer.decode(tokens[0], skip_special_tokens=True)) for tokens in expected
    ]
    assert captioned(tmp_path / "model") == expected
    assert all(len(text) > 3 for text in expected)


def test_coca(captioned, images, tmp_path):
    config = {
        "embed_dim": 32,
        "custom_text": True,
        "vision_cfg": CLIP["vision_cfg"]
        | {"attentional_pool": True, "attn_pooler_heads": 2, "output_tokens": True},
        "text_cfg": CLIP["text_cfg"]
        | {"context_length": 76, "embed_cls": True, "output_tokens": True},
        "multimodal_cfg": CLIP["text_cfg"] | {"context_length": 76},
    }
    built = open_clip.CoCa(**{key: value for key, value in config.items() if key != "custom_text"})
    torch.nn.init.normal_(built.text_decoder.text_projection)
    model, preprocess = save_open_clip(tmp_path / "coca", built, config)
    tokens = model.eval().generate(
        preprocess(Image.open(images["path"][1]))[None], seq_len=6, generation_type="top_k", top_k=1
    )
    expected = (
        open_clip.decode(tokens.flatten())
        .replace("<start_of_text>", "")
        .replace("<end_of_text>", "")
    )
    assert captioned(tmp_path / "coca")[1] == sentence(expected)


@torch.no_grad()
def test_clipcap_equals_its_uncached_loop(captioned, images, tmp_path):
    clip, preprocess = save_open_clip(tmp_path / "clip", open_clip.CLIP(**CLIP), CLIP)
    gpt = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(n_embd=64, n_layer=2, n_head=1, initializer_range=0.3)
    ).eval()
    mapping = torch.nn.Sequential(
        torch.nn.Linear(32, 320), torch.nn.Tanh(), torch.nn.Linear(320, 640)
    )
    published = gpt.state_dict(prefix="gpt.") | mapping.state_dict(prefix="clip_project.model.")
    published |= {
        f"gpt.transformer.h.0.attn.{name}": torch.ones(1) for name in ("bias", "masked_bias")
    }
    torch.save(published, tmp_path / "conceptual_weights.pt", _use_new_zipfile_serialization=False)
    tokenizer, expected = gpt2_tokenizer(), []
    for path in images["path"]:
        states, tokens = (
            mapping(clip.encode_image(preprocess(Image.open(path))[None])).view(1, 10, 64),
            [],
        )
        while len(tokens) < 67 and "." not in tokenizer.decode(tokens):
            tokens.append(int(gpt(inputs_embeds=states, logits_to_keep=1).logits.argmax()))
            states = torch.cat(
                [states, gpt.transformer.wte.weight[tokens[-1]].view(1, 1, -1)], dim=1
            )
        expected.append(sentence(tokenizer.decode(tokens)))
    parts = {"clip": str(tmp_path / "clip"), "tokenizer": "openai-community/gpt2"}
    assert captioned(tmp_path / "conceptual_weights.pt", clipcap=parts) == expected
    assert len(set(expected)) > 1
    with pytest.raises(B2TError, match="has no text decoder"):
        captioned(tmp_path / "clip")


def test_an_ensemble_of_imported_captions_says_who_found_what(images, settings, models, tmp_path):
    tables = {tmp_path / "ofa.csv": "a surfer on a beach", tmp_path / "other.csv": "a beach"}
    for path, text in tables.items():
        images.select("image", caption=pl.lit(text)).write_csv(path)
    predictions = images.with_columns(label=pl.lit("a"), prediction=pl.lit("b"))
    ensemble = settings.captioning.model_copy(update={"model": list(map(str, tables))})
    captions = caption(predictions, predictions, models, ensemble)
    assert captions["weight"].to_list() == [1] * 6
    found = dict(
        candidate_keywords(captions, predictions, settings.keywords)
        .filter(label="a")
        .drop("label")
        .rows()
    )
    assert (found["beach"], found["surfer"]) == (ensemble.model, ensemble.model[:1])
    with pytest.raises(B2TError, match="has no caption for any audited image"):
        caption_each(images.with_columns(image="path"), models, ensemble)


def test_grad_cam_tells_the_animal_from_its_surroundings(real_data, settings, models, tmp_path):
    scene = Image.new("RGB", (448, 448), (90, 140, 60))
    scene.paste(Image.open(min((real_data / "pacs-mini/photo/elephant").iterdir())), (0, 0))
    scene.save(tmp_path / "scene.png")
    image = with_hashes(pl.DataFrame({"image": ["scene"], "path": [str(tmp_path / "scene.png")]}))
    chosen = settings.captioning.model_copy(update={"parts": True, "max_tokens": 6})
    _, marked, rest = caption_each(image, models, chosen)["caption"]
    assert "elephant" in marked
    assert "elephant" not in rest
