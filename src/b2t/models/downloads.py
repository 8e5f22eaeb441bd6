"""Fetching models ahead of the jobs that load them."""

from pathlib import Path

from b2t.config import AUDITED, Captioning, Settings
from b2t.models.names import is_function


def models_of(settings: Settings, name: str) -> list[str]:
    """The hub models that the rules of a data set or prompt set may load."""
    encoders, models = [settings.scoring.clip], _captioning_models(settings.captioning)
    if prompt_set := settings.prompt_sets.get(name):
        generation = settings.of_prompt_set(name, "generation")
        unused = prompt_set.train or (prompt_set.folder and not prompt_set.report_tables)
        models += [generation["captioner"], None if unused else generation["model"]]
    else:
        dataset = settings.datasets[name]
        classifiers = [settings.classifiers[own] for own in (dataset.classifier, *dataset.compare)]
        models += [classifier.model for classifier in classifiers if not classifier.weights]
        encoders += [classifier.backbone for classifier in classifiers]
        encoders += [settings.zero_shot.clip, settings.finetuning.backbone]
        encoders += [backbone for backbone in settings.training.backbones if backbone != AUDITED]
        encoders += settings.zero_shot.shift_clips if dataset.clean else []
    names = {*models, *(settings.encoders[encoder] for encoder in encoders)}
    return sorted(
        name for name in names if name and not is_function(name) and not Path(name).exists()
    )


def _captioning_models(settings: Captioning) -> list[str | None]:
    clipcap = any(Path(name).suffix in (".pt", ".pkl", ".pth") for name in settings.captioners)
    return [
        *settings.captioners,
        *(settings.clipcap.params().values() if clipcap else ()),
        settings.parts_model if settings.parts else None,
    ]


def download(name: str, store: Path) -> None:
    if name.startswith("torchvision/"):
        from torchvision.models import get_model_weights

        architecture, _, variant = name.removeprefix("torchvision/").partition(".")
        get_model_weights(architecture)[variant or "DEFAULT"].get_state_dict()
        return
    from b2t.models.hub import pin  # The Snakefile imports this module, and should stay quick.

    pinned = pin(name, store)
    if (pinned.folder("model_index.json") / "model_index.json").exists():
        from diffusers import DiffusionPipeline

        DiffusionPipeline.download(pinned.name, revision=pinned.revision)
    else:
        pinned.weights_folder("open_clip_model" if pinned.library() == "open_clip" else "model")
