import polars as pl

from b2t.experiments.finetuning import finetuning_table
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    job.write(
        "table",
        finetuning_table(pl.concat(job.read_each("runs")), job.read("images"), job.params.seed),
    )
