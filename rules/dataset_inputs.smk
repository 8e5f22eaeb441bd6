# How the rules of a data set choose their inputs and params.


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


def compared(wildcards):
    if len(names := dataset_of(wildcards).compare) < 2:
        sys.exit(
            f"{ERROR_PREFIX}List two or more classifiers in datasets.{wildcards.dataset}.compare."
        )
    return names


def compared_files(wildcards):
    tables = ("predictions", "keywords", "pooled_keywords", "findings", "evidence")
    folders = [f"results/{wildcards.dataset}/{name}" for name in compared(wildcards)]
    files = {table: [f"{folder}/{table}.parquet" for folder in folders] for table in tables}
    return files | {"embeddings": f"{folders[0]}/embeddings.parquet"}


def prompt_keywords(wildcards):
    """A shift hits all classes alike, so its keywords are the pooled ones."""
    output = rules.score_keywords.output
    return default_classifier(
        output.pooled_keywords if dataset_of(wildcards).clean else output.keywords
    )(wildcards)
