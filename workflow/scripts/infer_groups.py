import polars as pl

from b2t.debiasing_job import DebiasingJob
from b2t.methods.splits import split

with DebiasingJob(globals()["snakemake"]) as job:
    images = job.read("images").drop("group")
    setting, train = job.setting(images), split(images, "train", "infer groups")
    detector = setting.detector(train)
    splits = (train, images.filter(split="validation"))
    job.write("groups", pl.concat(setting.groups(rows, detector) for rows in splits if rows.height))
