"""Every way to supply a model, with real weights, on real ImageNet photos in wnid folders."""

import json
import shutil

import numpy as np
import open_clip
import polars as pl
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from b2t.config import Classifier, Source
from b2t.data.classes import name_outputs, readable_names
from b2t.data.decode import decode
from b2t.data.imagenet import imagenet_names
from b2t.data.index import index_images
from b2t.errors import B2TError
from b2t.models.cached import Models
from b2t.models.classifiers.predict import StoredClassifier, predict

RESNET18 = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module")
def photos(real_data):
    return index_images(Source(layout="folders", root=real_data / "imagenet-mini"), seed=0)


@pytest.fixture(scope="module")
def resnet(models):
    return timm.create_model(
        f"local-dir:{models.pin(RESNET18).weights_folder()}", pretrained=True
    ).eval()


def predicted(photos, models, **entry):
    return predict(Classifier(**entry), photos, readable_names(photos["label"], {}), models)


@pytest.mark.parametrize("model", [RESNET18, "microsoft/resnet-50", "timm/resnet50_clip.openai"])
def test_a_subset_of_imagenet_is_matched_by_name(photos, models, model):
    assert (predicted(photos, models, model=model) == photos["label"]).mean() > 0.6


def test_all_outputs_compete_unless_restricted(photos, models):
    assert set(predicted(photos, models, model=RESNET18)) - set(photos["label"])
    assert set(predicted(photos, models, model=RESNET18, restrict_classes=True)) <= set(
        photos["label"]
    )


def test_the_audited_model_gives_its_own_logits(photos, models, resnet):
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet))
    with torch.no_grad():
        expected = resnet(
            torch.stack(
                [transform(decode(*file)) for file in photos.select("path", "sha256").rows()]
            )
        )
    assert StoredClassifier(Classifier(model=RESNET18), models).logits(photos) == pytest.approx(
        expected.numpy(), abs=1e-3
    )


@pytest.mark.parametrize("architecture", ["timm/resnet18", "torchvision/resnet18"])
def test_local_weights(photos, models, resnet, tmp_path, architecture):
    torch.save(
        {"state_dict": {f"module.{key}": value for key, value in resnet.state_dict().items()}},
        tmp_path / "w.pt",
    )
    entry = {"model": architecture, "weights": tmp_path / "w.pt"}
    assert (predicted(photos, models, **entry, classes="imagenet") == photos["label"]).mean() > 0.6
    with pytest.raises(B2TError, match="Name them with --classes"):
        predicted(photos, models, **entry)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_onnx_with_a_fixed_batch_size(photos, models, resnet, tmp_path):
    torch.onnx.export(resnet, (torch.zeros(3, 3, 224, 224),), tmp_path / "m.onnx", dynamo=False)
    entry = {"model": str(tmp_path / "m.onnx"), "classes": "imagenet"}
    with pytest.raises(B2TError, match="--preprocess"):
        predicted(photos, models, **entry)
    (tmp_path / "p.json").write_text(json.dumps({"crop_pct": 0.95, "interpolation": "bicubic"}))
    assert predicted(photos, models, **entry, preprocess=str(tmp_path / "p.json")).equals(
        predicted(photos, models, model=RESNET18)
    )


@pytest.mark.parametrize("function", ["names", "scores", "numbers"])
def test_a_users_function(drawn, models, tmp_path, function):
    (tmp_path / "answer.txt").write_text("Square")
    (tmp_path / f"my_{function}.py").write_text(
        "names = lambda images: [open('answer.txt').read()] * len(images)\n"
        "scores = lambda images: [[0.9, 0.1]] * len(images)\n"
        "numbers = lambda images: [0] * len(images)\n"
    )
    images = index_images(
        Source(layout="table", root=drawn, table=drawn / "images.csv"), seed=0
    ).gather_every(20)
    answers = predicted(
        images, models, model=f"my_{function}:{function}", run_in=tmp_path, classes="square,circle"
    )
    assert answers.to_list() == ["square"] * images.height


@pytest.mark.parametrize(
    ("model", "file"),
    [
        (RESNET18, "model"),
        ("microsoft/resnet-50", "model"),
        ("timm/resnet50_clip.openai", "open_clip_model"),
    ],
)
@pytest.mark.parametrize("damage", ["incomplete", "absent"])
def test_weights_that_do_not_load_are_an_error(photos, models, tmp_path, model, file, damage):
    folder = models.pin(model).weights_folder()
    for config in folder.glob("*.json"):
        shutil.copy(config, tmp_path)
    if damage == "incomplete":
        save_file(
            dict(sorted(load_file(folder / f"{file}.safetensors").items())[:3]),
            tmp_path / f"{file}.safetensors",
        )
    with pytest.raises(B2TError, match="Cannot load the model"):
        predicted(photos, Models(models.runtime, 1), model=str(tmp_path))


def test_packed_text_embeddings_equal_open_clips(settings, models):
    name = settings.encoders["clip_rn50"]
    texts = ["a photo of a bird on a sandy beach", "a dog", "a photo of a bird", "", "long " * 99]
    model, _ = open_clip.create_model_from_pretrained(
        f"local-dir:{models.pin(name).weights_folder()}"
    )
    with torch.no_grad():
        expected = model.eval().encode_text(open_clip.tokenize(texts), normalize=True).numpy()
    assert models.text_embeddings(texts, name) == pytest.approx(expected, abs=1e-5)


def test_image_embeddings_match_the_reference(real_data, settings, models):
    images = index_images(
        Source(layout="waterbirds", root=real_data / "waterbirds-mini"), seed=0
    ).head(16)
    reference = pl.read_parquet(real_data / "waterbirds-reference/clip_rn50_embeddings.parquet")
    both = models.embeddings(images, settings.encoders["clip_rn50"]).join(reference, on="image")
    ours, theirs = (
        both[column].to_numpy().astype(np.float32) for column in ("embedding", "embedding_right")
    )
    assert (ours * theirs).sum(axis=1).min() > 0.995


def test_classes_match_by_name_in_any_order():
    assert name_outputs(["Sea_Lion", "dog", "cat"], ["cat", "sea lion"]) == [
        "sea lion",
        "dog",
        "cat",
    ]
    assert name_outputs(list(imagenet_names()), ["tench", "Carassius auratus"])[:3] == [
        "tench",
        "Carassius auratus",
        "great white shark",
    ]


@pytest.mark.parametrize(
    ("outputs", "labels", "message"),
    [
        (["LABEL_0", "LABEL_1"], ["cat"], "matches none.*images have: 'cat'.*model has: 'LABEL_0'"),
        (list(imagenet_names()), ["crane"], "'crane' matches several"),
        (["cat"], ["Cat", "cat"], "match the same output"),
    ],
)
def test_an_unclear_match_stops_and_shows_both_lists(outputs, labels, message):
    with pytest.raises(B2TError, match=message):
        name_outputs(outputs, labels)
