"""The tensors of a weights file, without running any code in it."""

import pickle
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import torch
from timm.models import clean_state_dict, load_state_dict
from torch import serialization

from b2t.errors import B2TError

MODULE_PACKAGES = ("torch.nn.", "torchvision.models.")
REBUILDERS = ("_rebuild_tensor_v2", "_rebuild_parameter")


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """From safetensors, a state dict, a training checkpoint, or a whole pickled model."""
    if not path.is_file():
        raise B2TError(f"{path} does not exist. Check the path.")
    try:
        return load_state_dict(str(path), use_ema=False, weights_only=True)
    except (pickle.UnpicklingError, RuntimeError) as error:
        if path.suffix == ".safetensors" or "weights_only" not in str(error).lower().replace(
            " ", "_"
        ):
            raise
    if _is_torchscript(path):
        raise ValueError(
            "it is TorchScript, a program that b2t does not run. Save the state_dict instead"
        )
    # torch's own safe reader cannot take module classes in the format that group_DRO saved in.
    inert = SimpleNamespace(__name__=__name__, Unpickler=_Unpickler, load=_load)
    model = torch.load(path, map_location="cpu", pickle_module=inert, weights_only=False)
    return clean_state_dict(dict(_tensors(model, "")))


def _is_torchscript(path: Path) -> bool:
    """torch.load would hand it to torch.jit.load, past our unpickler. This is how it decides."""
    with path.open("rb") as file:
        return serialization._is_zipfile(file) and serialization._is_torchscript_zip(
            torch._C.PyTorchFileReader(file)
        )


class _Frozen(type):
    def __setattr__(cls, name: str, value: Any) -> None:
        raise pickle.UnpicklingError("it tries to change a class")


class _Inert(metaclass=_Frozen):
    """Stands in for every module class. It keeps its attributes and does nothing."""

    dump_patches = False  # torch asks, since this source differs from the saved one.


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(MODULE_PACKAGES):
            return _Inert
        if module == "torch._utils" and name in REBUILDERS:
            # A wrapper, since a pickle can set attributes on whatever it is handed.
            return lambda *arguments: getattr(torch._utils, name)(*arguments)
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module in ("builtins", "__builtin__") and name == "set":
            return set
        raise pickle.UnpicklingError(
            f"it needs the code {module}.{name}, which b2t does not run. Save the state_dict "
            "instead"
        )


def _load(file: BinaryIO, **options: Any) -> Any:
    return _Unpickler(file, **options).load()


def _tensors(module: Any, prefix: str) -> Iterator[tuple[str, torch.Tensor]]:
    for name, tensor in (module._parameters | module._buffers).items():
        if tensor is not None:
            yield prefix + name, tensor.detach()
    for name, child in module._modules.items():
        if child is not None:
            yield from _tensors(child, f"{prefix}{name}.")
