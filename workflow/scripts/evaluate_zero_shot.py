import polars as pl

from b2t.arrays import indices, vectors_of
from b2t.data.imagenet import clip_templates
from b2t.job import Job
from b2t.methods.metrics import accuracy_table
from b2t.methods.splits import unseen_test_split
from b2t.methods.zero_shot import class_vectors

with Job(globals()["snakemake"]) as job:
    images = job.read("images")
    test = unseen_test_split(images, job.read("predictions"))
    labels = sorted(set(images["label"]))
    classifiers = class_vectors(
        job.read("prompts"),
        labels,
        clip_templates(),
        job.models.embedder(job.params.zero_shot_clip),
    )
    vectors, truth = vectors_of(test, job.read("embeddings")), indices(test["label"], labels)
    correct = {
        method: (vectors @ texts.T).argmax(axis=1) == truth for method, texts in classifiers.items()
    }
    job.write(
        "table",
        accuracy_table(correct, test, images.filter(pl.col("split") == "train"), job.params.seed),
    )
