# The validated settings, and the functions that rules choose their inputs with.

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

from b2t import freshness
from b2t.config import AUDITED, load_settings
from b2t.errors import ERROR_PREFIX, B2TError
from b2t.locations import LOCAL_CONFIG
from b2t.models.downloads import models_of

try:
    settings = load_settings(
        Path(workflow.source_path("../config/config.yaml")), Path(LOCAL_CONFIG), config
    )
except B2TError as error:
    sys.exit(f"{ERROR_PREFIX}{error}")


def literal(value):
    """Snakemake would read braces in a plain text as wildcards."""
    return lambda wildcards: value


RUNTIME = settings.runtime.params()
GROUP_PARAMS = {
    "groups": settings.groups.params(),
    "zero_shot_clip": literal(settings.encoders[settings.zero_shot.clip]),
    "runtime": RUNTIME,
}
LEXICON_PARAMS = {
    "template": literal(settings.scoring.template),
    "scoring_clip": literal(settings.encoders[settings.scoring.clip]),
}
# Marks a folder in resources/ that the workflow made. A user's own folder is no rule's output.
PROVIDED = "resources/{folder}/.provided"
PROVIDERS = {
    (dataset.download and dataset.download.folder) or name: dataset
    for name, dataset in settings.datasets.items()
    if dataset.download or dataset.draw
}
# Model rules take every core of a small machine. A cluster profile overrides this.
MODEL_THREADS = 16
SHARDS = SimpleNamespace(
    embeddings="results/{dataset}/.shards/{encoder}/{shard}.parquet",
    audited="results/{dataset}/{classifier}/.shards/embeddings-{shard}.parquet",
    captions="results/{dataset}/{classifier}/.shards/captions-{shard}.parquet",
    generated="results/{prompt_set}/.shards/generated-{shard}.parquet",
    generated_captions="results/{prompt_set}/.shards/captions-{shard}.parquet",
)
GPU_UNLESS_SHARDED = int(settings.shards == 1)


def shards_of(pattern):
    count = settings.shards if settings.shards > 1 else 0
    return [pattern.replace("{shard}", f"{number + 1}-of-{count}") for number in range(count)]


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    dataset=one_of(settings.datasets),
    classifier=one_of(settings.classifiers),
    folder=one_of(PROVIDERS),
    encoder=one_of(settings.encoders),
    prompt_set=one_of(settings.prompt_sets),


def dataset_of(wildcards):
    return settings.datasets[wildcards.dataset]


def classifier_of(wildcards):
    return settings.classifiers[wildcards.classifier]


def provided_marker(wildcards):
    """Download or draw a data set only into its default place, and only if that is free."""
    dataset = dataset_of(wildcards)
    folder = (dataset.download and dataset.download.folder) or wildcards.dataset
    marker = Path(PROVIDED.format(folder=folder))
    root = marker.parent
    if folder not in PROVIDERS or not dataset.images.root.is_relative_to(root):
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
    files = {name: f"{folder}/{name}.parquet" for name in names}
    compared = ("table3", "changes") if dataset_of(wildcards).compare else ()
    return files | {
        name: f"results/{wildcards.dataset}/{name}.parquet" for name in ("skipped", *compared)
    }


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
