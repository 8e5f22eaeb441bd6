"""A refitted classifier as one safetensors file: weights, classes and preprocessing."""

import json
from pathlib import Path

import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_model, save_model
from torch import nn

from b2t import artifacts
from b2t.errors import B2TError
from b2t.methods.heads import Head
from b2t.models.blueprints import Output, Probe, build_classifier, build_preprocess
from b2t.models.loading import loading
from b2t.models.networks import Network


def last_layer(network: Network) -> str | None:
    """The name of the linear layer whose output is the network's, if it has such a layer."""
    linear = [
        (name, part) for name, part in network.module.named_modules() if isinstance(part, nn.Linear)
    ]
    if not linear:
        return None
    seen: list[torch.Tensor] = []
    with (
        linear[-1][1].register_forward_hook(lambda _, __, output: seen.append(output)),
        torch.inference_mode(),
    ):
        logits = network.module.eval()(
            build_preprocess(network.preprocessing)(Image.new("RGB", (256, 256)))[None]
        )
    return linear[-1][0] if seen and torch.equal(seen[-1], logits) else None


def export(network: Network, head: Head, classes: list[str], path: Path) -> None:
    """Save `network` with `head` as its last layer, or on top of it if it is a bare CLIP."""
    layer = nn.Linear(*reversed(head.weight.shape))
    layer.load_state_dict({"weight": torch.tensor(head.weight), "bias": torch.tensor(head.bias)})
    module = network.module
    if network.classes is None:
        module = Probe(module, layer)
    else:
        module.set_submodule(str(last_layer(network)), layer)
    about = {
        "format_version": artifacts.FORMAT_VERSION,
        "classes": classes,
        "architecture": network.architecture,
        "preprocessing": network.preprocessing,
    }
    with artifacts.atomic(path) as temporary:
        save_model(_native(module), str(temporary), metadata={"b2t": json.dumps(about)})
        temporary.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes files private.
        load_exported(temporary)  # Never hand over a file that does not load.


def load_exported(path: Path) -> Network:
    with loading(str(path)):
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {}).get("b2t", "{}"))
        if not about:
            raise B2TError(
                f"{path} holds bare weights. Name their architecture with --model, and the file "
                "with --weights."
            )
        artifacts.check_version(about, path)
        module = build_classifier(about["architecture"], len(about["classes"]))
        load_model(_native(module), path)
    return Network(module.eval(), about["preprocessing"], about["architecture"], about["classes"])


def _native(module: nn.Module) -> nn.Module:
    """Without our wrapper, so that tensors keep the names that their library gives them."""
    return module.model if isinstance(module, Output) else module
