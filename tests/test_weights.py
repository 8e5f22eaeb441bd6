"""group_DRO's checkpoints are whole pickled models."""

import pickle

import pytest
import torch
import torchvision

from b2t.config import Classifier
from b2t.errors import B2TError
from b2t.models.classifiers.load import load_classifier


def load(path):
    return load_classifier(
        Classifier(model="torchvision/resnet50", weights=path, classes="landbird,waterbird"), None
    )


@pytest.mark.parametrize("zipped", [False, True])
def test_a_whole_model_gives_its_weights(tmp_path, zipped):
    model = torchvision.models.resnet50(num_classes=2)
    torch.save(model, tmp_path / "best_model.pth", _use_new_zipfile_serialization=zipped)
    loaded = load(tmp_path / "best_model.pth").module.state_dict()
    assert all(loaded[name].equal(tensor) for name, tensor in model.state_dict().items())


@pytest.mark.parametrize("form", ["legacy", "zipped", "bare"])
def test_code_in_a_checkpoint_is_refused_and_not_run(tmp_path, form):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    model, path = torch.nn.Linear(1, 1), tmp_path / "model.pth"
    model.note = Trap()
    if form == "bare":
        path.write_bytes(pickle.dumps(Trap(), protocol=2))
    else:
        torch.save(model, path, _use_new_zipfile_serialization=form == "zipped")
    with pytest.raises(B2TError, match=r"needs the code \w+\.open, which b2t does not run"):
        load(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore")
def test_torchscript_is_a_program_and_is_not_loaded(tmp_path, monkeypatch):
    torch.jit.trace(torch.nn.Linear(1, 1), torch.ones(1)).save(tmp_path / "model.pt")
    monkeypatch.setattr(torch.jit, "load", None)
    with pytest.raises(B2TError, match="it is TorchScript"):
        load(tmp_path / "model.pt")


def test_a_missing_or_foreign_file_is_named(tmp_path):
    with pytest.raises(B2TError, match=r"model\.pt does not exist"):
        load(tmp_path / "model.pt")
    (tmp_path / "model.pt").write_text("<html>Sign in</html>")
    with pytest.raises(B2TError, match=r"Cannot load the model '.*model\.pt': \w"):
        load(tmp_path / "model.pt")
