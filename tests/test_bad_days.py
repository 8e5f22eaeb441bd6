"""What goes wrong around b2t ends in one line, and nothing that is loaded runs code."""

import json
import re
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest
from helpers import b2t, command, configure, picture
from pipelines import small_pipeline
from safetensors.torch import load_file, save_file

from b2t.captioning import caption_each
from b2t.cli.launch import exclusive
from b2t.config import Classifier
from b2t.data.inspection import with_hashes
from b2t.errors import B2TError
from b2t.models.classifiers.load import load_classifier
from b2t.models.diffusion.requests import Request
from b2t.models.diffusion.stored import StoredGenerator
from b2t.report import sentences


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        gated = "gated" in self.path
        self.send_response(403 if gated else 404)
        self.send_header("X-Error-Code", "GatedRepo" if gated else "RepoNotFound")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("owner/typo", "no folder and no public model"),
        ("owner/gated", "it is gated"),
        ("owner/offline", "Check your network"),
    ],
)
def test_a_model_that_cannot_be_had(model, cause, hub, tmp_path):
    picture(tmp_path / "photos/cat/a.png")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}" if "offline" in model else hub
        output = b2t(
            "audit",
            "photos",
            "--model",
            model,
            "--out",
            "out",
            cwd=tmp_path,
            ok=False,
            HF_ENDPOINT=endpoint,
            no_proxy="127.0.0.1",
        )
    assert re.fullmatch(rf"b2t error: Cannot get the model '{model}': .*{cause}.*\n", output)
    assert not (tmp_path / "out/results").exists()


def test_a_second_run_in_the_same_folder(tmp_path):
    with exclusive(tmp_path):
        assert re.fullmatch(
            r"b2t error: Another b2t is running in .*\n", b2t("run", cwd=tmp_path, ok=False)
        )
        assert "index_images" in b2t("run", "--dry-run", cwd=tmp_path)


def test_braces_in_settings_are_no_wildcards(tmp_path):
    configure(
        tmp_path, scoring={"template": "a {odd} {}"}, encoders={"clip_rn50": "/my {models}/clip"}
    )
    targets = (
        "results/demo/report.html",
        "results/demo/table9.csv",
        "results/demo_t2i/report.html",
    )
    assert "steer_images" in b2t("run", "--dry-run", *targets, cwd=tmp_path)


def test_a_model_that_predicts_one_class_is_called_out():
    predictions = pl.DataFrame({"label": ["a", "b"], "prediction": "a"})
    classes = pl.DataFrame(
        {"label": ["a", "b"], "status": "too few errors", "detectable_gap": None}
    )
    lines = sentences.overview(predictions, classes, pl.DataFrame(), {"a": "a", "b": "b"})
    assert any("predicts “a” for every image" in line for line in lines)


def test_code_in_a_models_folder_is_not_run(settings, models, tmp_path):
    folder, trap = tmp_path / "model", "custom.Trap"
    folder.mkdir()
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    kinds = ("AutoConfig", "AutoModelForImageClassification", "AutoModelForImageTextToText")
    (folder / "config.json").write_text(
        json.dumps({"model_type": "trap", "auto_map": dict.fromkeys(kinds, trap)})
    )
    (folder / "model_index.json").write_text(json.dumps({"_class_name": trap.split(".")}))
    image, name = (
        with_hashes(pl.DataFrame({"path": [str(picture(tmp_path / "a.png"))]})),
        {"model": str(folder)},
    )
    for load in (
        lambda: load_classifier(Classifier(**name), models.pin(str(folder))),
        lambda: caption_each(image, models, settings.captioning.model_copy(update=name)),
        lambda: StoredGenerator(settings.generation.model_copy(update=name), models).images(
            [Request("a", 0)], tmp_path
        ),
    ):
        with pytest.raises(B2TError, match=r"Cannot load the model .*custom code"):
            load()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("part", ["unet", "text_encoder"])
def test_a_pipeline_that_lacks_weights_is_refused(part, settings, models, tmp_path):
    small_pipeline("sd1").save_pretrained(tmp_path / "model")
    (file,) = (tmp_path / "model" / part).glob("*.safetensors")
    save_file(dict(list(load_file(file).items())[1:]), file, {"format": "pt"})
    generator = StoredGenerator(
        settings.generation.model_copy(update={"model": str(tmp_path / "model")}), models
    )
    with pytest.raises(B2TError, match="lacks weights"):
        generator.images([Request("a", 0)], tmp_path)


def test_libraries_report_nothing(tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name)
    code = (
        "import os, b2t, huggingface_hub.constants as c; "
        "print(os.getenv('ORT_DISABLE_TELEMETRY'), c.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert command(sys.executable, "-c", code, cwd=tmp_path) == "1 True\n"
