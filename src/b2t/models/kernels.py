"""Rewrites that make a network faster at inference and leave what it computes."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

RESNETS = ("ResNet", "ModifiedResNet")
ONEDNN: Any = torch.ops.mkldnn


def fold_batch_norms(network: nn.Module) -> nn.Module:
    """Merge each batch norm into the convolution before it, in ResNets.

    Only there is the order of a block's children known to be the order in which they run.
    """
    if type(network).__name__ in RESNETS:
        for block in list(network.eval().modules()):
            for (conv_name, conv), (norm_name, norm) in pairwise(list(block.named_children())):
                if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                    setattr(block, conv_name, fuse_conv_bn_eval(conv, norm))
                    setattr(block, norm_name, nn.Identity())
    return network


def pack_for_cpu(network: nn.Module) -> None:
    """Put weights into oneDNN's layout once, which torch would otherwise do on every call."""
    if getattr(network, "packed", False):  # A second pass would undo the fused activations.
        return
    vars(network)["packed"] = True
    for layer in network.modules():
        if type(layer) is nn.Linear:
            _pack_linear(layer, "none")
        elif (
            type(layer) is nn.Conv2d
            and layer.padding_mode == "zeros"
            and not isinstance(layer.padding, str)
        ):
            _pack_convolution(layer, "none")
    block: Any
    for block in network.modules():
        # Activations that oneDNN can apply while a result is still in the cache.
        if (
            type(block).__name__ in ("Idefics3VisionMLP", "SmolVLMVisionMLP")
            and block.config.hidden_act == "gelu_pytorch_tanh"
        ):
            _pack_linear(block.fc1, "gelu")
            block.activation_fn = nn.Identity()
        elif type(block).__name__ == "Bottleneck" and type(network).__name__ in RESNETS:
            for number in (1, 2):
                conv, norm, act = (
                    getattr(block, f"{part}{number}", None) for part in ("conv", "bn", "act")
                )
                if (type(conv), type(norm), type(act)) == (nn.Conv2d, nn.Identity, nn.ReLU):
                    _pack_convolution(conv, "relu")
                    setattr(block, f"act{number}", nn.Identity())


def _pack_linear(layer: Any, activation: str) -> None:
    weight, variant = (
        ONEDNN._reorder_linear_weight(layer.weight.detach(), None),
        "tanh" * (activation == "gelu"),
    )
    layer.forward = lambda x: ONEDNN._linear_pointwise(
        x, weight, layer.bias, activation, [], variant
    )


def _pack_convolution(layer: Any, activation: str) -> None:
    geometry = (layer.padding, layer.stride, layer.dilation, layer.groups)
    packed: list[torch.Tensor] = []

    def forward(x: torch.Tensor) -> torch.Tensor:
        if not packed:  # The best layout depends on the input's size.
            packed.append(
                ONEDNN._reorder_convolution_weight(layer.weight.detach(), *geometry, x.shape)
            )
        return ONEDNN._convolution_pointwise(
            x, packed[0], layer.bias, *geometry, activation, [], ""
        )

    layer.forward = forward


def attention_in_blocks(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """A vision tower's attention, one head at a time. On a CPU, torch's fused kernel is slower."""
    if mask is not None:
        fused = nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=scaling)
        return fused.transpose(1, 2), None
    queries, keys, values = (
        part.contiguous().flatten(0, 1) for part in (query * scaling, key.mT, value)
    )
    heads = [(q @ k).softmax(dim=-1) @ v for q, k, v in zip(queries, keys, values, strict=True)]
    return torch.stack(heads).view(query.shape).transpose(1, 2), None
