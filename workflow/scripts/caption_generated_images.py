import polars as pl

from b2t.captioning import caption_each
from b2t.config import Captioning
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    images = job.read("generated").filter(~pl.col("flagged"))
    captions = caption_each(job.share(images), job.models, Captioning(**job.params.captioning))
    job.write("captions", captions.select("image", "captioner", "caption", weight=1.0))
