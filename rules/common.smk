# The validated settings, and the functions that rules choose their inputs with.

import re
import sys
from pathlib import Path

from b2t import freshness
from b2t.config import AUDITED, load_settings
from b2t.errors import ERROR_PREFIX, B2TError
from b2t.locations import LOCAL_CONFIG

try:
    settings = load_settings(
        Path(workflow.source_path("../config/config.yaml")), Path(LOCAL_CONFIG), config
    )
except B2TError as error:
    sys.exit(f"{ERROR_PREFIX}{error}")

RUNTIME = settings.runtime.params()
GROUP_PARAMS = {
    "groups": settings.groups.params(),
    "zero_shot_clip": settings.encoders[settings.zero_shot.clip],
    "runtime": RUNTIME,
}
# Marks a folder in resources/ that the workflow made. A user's own folder is no rule's output.
PROVIDED = "resources/{dataset}/.provided"
# Model rules take every core of a small machine. A cluster profile overrides this.
MODEL_THREADS = 16


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=one_of(settings.datasets),
    classifier=one_of(settings.classifiers),
    encoder=one_of(settings.encoders),


def dataset_of(wildcards):
    return settings.datasets[wildcards.dataset]


def classifier_of(wildcards):
    return settings.classifiers[wildcards.classifier]


def provided_marker(wildcards):
    """Download or draw a data set only into its default place, and only if that is free."""
    dataset, marker = dataset_of(wildcards), Path(PROVIDED.format(**wildcards))
    root = marker.parent
    if not (dataset.download or dataset.draw) or dataset.images.root != root:
        return []
    if root.is_symlink() or (any(root.glob("*")) and not marker.exists()):
        return []
    # Not through checkpoints.get(), which would hide a deleted folder from index_images' stamp.
    return str(marker)


def default_classifier(pattern):
    """A file of the classifier that the data set's config names."""
    return lambda wildcards: pattern.format(
        dataset=wildcards.dataset, classifier=dataset_of(wildcards).classifier
    )


def encoder_stamp(name):
    return freshness.model_stamp(settings.encoders[name])


def embeddings_by(name):
    return f"results/{{dataset}}/embeddings/{name}.parquet"


def audit_files(wildcards):
    names = (
        "predictions",
        "captions",
        "keywords",
        "pooled_keywords",
        "classes",
        "findings",
        "evidence",
    )
    folder = f"results/{wildcards.dataset}/{dataset_of(wildcards).classifier}"
    return {name: f"{folder}/{name}.parquet" for name in names}


def debiasing_tables(wildcards):
    dataset = dataset_of(wildcards)
    names = {
        name: f"{dataset.classifier}/{name}" if name == "debiased" else name
        for name in dataset.report_tables
    }
    return {name: f"results/{wildcards.dataset}/{path}.parquet" for name, path in names.items()}


def backbone_features(wildcards):
    folder = f"results/{wildcards.dataset}"
    own = f"{folder}/{dataset_of(wildcards).classifier}/features.parquet"
    return {
        f"features_{number}": own if name == AUDITED else f"{folder}/embeddings/{name}.parquet"
        for number, name in enumerate(settings.training.backbones)
    }


def erm_features(wildcards):
    backbone = settings.classifiers[dataset_of(wildcards).classifier].backbone
    return f"results/{wildcards.dataset}/embeddings/{backbone}.parquet"


def training_images(wildcards):
    name = "training_images" if dataset_of(wildcards).training_images else "images"
    return f"results/{wildcards.dataset}/{name}.parquet"


def fallback_backbone(wildcards):
    """What stands in for a classifier whose last layer b2t cannot reach."""
    classifier = classifier_of(wildcards)
    return settings.encoders[classifier.backbone if classifier.trained else settings.zero_shot.clip]


def sweep_runs(wildcards):
    return [
        f"results/{wildcards.dataset}/finetuned/{method}-{step}-{seed}.parquet"
        for method in ("erm", "gdro_b2t")
        for step in range(len(getattr(settings.finetuning, method)))
        for seed in range(settings.seed, settings.seed + settings.training.seeds)
    ]
