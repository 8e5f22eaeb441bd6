import polars as pl

from b2t.arrays import indices, vectors_of
from b2t.config import Training
from b2t.data.predictions import accept
from b2t.job import Job
from b2t.methods.heads import fit_head
from b2t.methods.splits import audited, split

with Job(globals()["snakemake"]) as job:
    images = job.read("images")
    train, held_out = split(images, "train", "fit a classifier"), audited(images)
    features = job.models.embeddings(
        pl.concat([train, held_out]).unique("image", maintain_order=True), job.params.backbone
    )
    labels = sorted(set(train["label"]))
    penalty = Training(**job.params.training).inverse_penalty
    head = fit_head(vectors_of(train, features), indices(train["label"], labels), penalty)
    predicted = pl.Series(labels).gather(head.predict(vectors_of(held_out, features)))
    job.write(
        "predictions", accept(held_out.drop("split", "group").with_columns(prediction=predicted))
    )
