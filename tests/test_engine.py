"""Devices, batches and the faster kernels."""

import copy
import subprocess
import sys
import uuid

import pytest
import timm
import torch

from b2t.errors import B2TError
from b2t.models.devices import fast_dtype
from b2t.models.engine import Engine
from b2t.models.kernels import attention_in_blocks


def test_batches_shrink_until_they_fit(settings):
    sizes = []

    def infer(batch, room=5):
        sizes.append(len(batch))
        if len(batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    engine = Engine(settings.runtime, 1)
    batches = engine.map("Test", range(50), list, infer, 16)
    assert [item for batch in batches for item in batch] == list(range(50))
    assert [size for size in sizes if size > 5] == [16, 8]
    with pytest.raises(B2TError, match="one input does not fit"):
        list(engine.map("Test", range(50), list, lambda batch: infer(batch, room=0), 16))


def test_jobs_take_different_gpus_and_wait_for_a_free_one():
    gpus = (uuid.uuid4().hex, uuid.uuid4().hex)
    code = (
        f"from b2t.models.devices import claim; input(); print(claim({gpus})[0], flush=True); "
        "input()"
    )
    jobs = [
        subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1, text=True, bufsize=1)
        for _ in range(3)
    ]
    try:
        for number, job in enumerate(jobs):
            job.stdin.write("\n")
            if number < 2:
                assert job.stdout.readline() == f"{number}\n"
        jobs[1].kill()
        assert jobs[2].stdout.readline() == "1\n"
    finally:
        for job in jobs:
            job.kill()


@pytest.mark.parametrize(
    ("features", "dtype"), [({"avx2": True}, torch.float32), ({"amx_bf16": True}, torch.bfloat16)]
)
def test_precision_follows_the_cpu(monkeypatch, features, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert fast_dtype(torch.device("cpu")) == dtype


@pytest.mark.parametrize(
    "name",
    ["resnet50", "resnetblur50", "vit_tiny_patch16_224", "mobilenetv3_small_050", "convnext_atto"],
)
@torch.inference_mode()
def test_a_placed_network_computes_the_same(name, settings):
    torch.manual_seed(0)
    original = timm.create_model(
        name, num_classes=0, **({"zero_init_last": False} if "resnet" in name else {})
    ).eval()
    engine = Engine(settings.runtime, 2)
    placed = engine.place(copy.deepcopy(original))
    for size in (2, 1):
        pixels = torch.randn(size, 3, 224, 224)
        assert (
            torch.cosine_similarity(placed(engine.pixels(pixels)).float(), original(pixels)).min()
            > 0.999
        )


def test_attention_in_blocks_is_attention():
    query, key, value = torch.randn(3, 2, 4, 9, 8)
    expected = torch.nn.functional.scaled_dot_product_attention(
        query, key, value, scale=0.3
    ).transpose(1, 2)
    assert torch.allclose(
        attention_in_blocks(None, query, key, value, None, 0.3)[0], expected, atol=1e-5
    )
