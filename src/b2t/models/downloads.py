"""Fetching models ahead of the jobs that load them."""

from pathlib import Path

from b2t.config import AUDITED, Settings
from b2t.models.names import captioning_models, is_function


def models_of(settings: Settings, name: str) -> list[str]:
    """The hub models that the rules of a data set or prompt set may load."""
    encoders = [settings.scoring.clip]
    models: list[str | None] = []
    if prompt_set := settings.prompt_sets.get(name):
        generation = settings.of_prompt_set(name, "generation")
        unused = prompt_set.train or (prompt_set.folder and not prompt_set.report_tables)
        models += captioning_models(settings.captioning_of(name))
        models += [None if unused else generation["model"]]
    else:
        models += captioning_models(settings.captioning)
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


def download(name: str, store: Path) -> None:
    # The Snakefile imports this module, and should stay quick.
    from b2t.models.hub import pin

    if name.startswith("torchvision/"):
        from b2t.models.classifiers.torch_models import published_weights

        published_weights(name.removeprefix("torchvision/")).get_state_dict()
    elif (pinned := pin(name, store)).pipeline_class():
        from diffusers import DiffusionPipeline

        DiffusionPipeline.download(pinned.name, revision=pinned.revision, trust_remote_code=False)
    else:
        pinned.weights_folder()
