# The validated settings, and what the rules of data sets and prompt sets share.

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

from b2t import freshness
from b2t.config import AUDITED
from b2t.config_files import load_settings
from b2t.errors import ERROR_PREFIX, B2TError
from b2t.locations import LOCAL_CONFIG
from b2t.models.downloads import models_of
from b2t.models.names import captioning_models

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
    "template": literal(settings.scoring.template),
    "zero_shot_clip": literal(settings.encoders[settings.zero_shot.clip]),
    "runtime": RUNTIME,
    "stamp": freshness.model_stamp(settings.encoders[settings.zero_shot.clip]),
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


def downloaded_models(wildcards):
    name = wildcards.get("dataset") or wildcards.prompt_set
    return f"results/{name}/.models" if workflow.non_local_exec else []
