import polars as pl

from b2t.data.classes import readable_names
from b2t.experiments.ablations import keyword_lists
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    lists = keyword_lists(*map(job.read, ("keywords", "pooled", "predictions")))
    names = readable_names(lists["label"].drop_nulls(), job.params.class_names)
    job.write("lists", lists.with_columns(class_name=pl.col("label").replace(names)))
