from pathlib import Path

import polars as pl

from b2t.config import Classifier, Training
from b2t.debiasing_job import DebiasingJob
from b2t.experiments.debias import refit
from b2t.models.classifiers.refit import Backbone

with DebiasingJob(globals()["snakemake"]) as job:
    params = job.params
    audited = job.read("predictions").join(
        job.read("images").select("image", "group"), on="image", maintain_order="left"
    )
    train = job.read("train")
    # The two sets may use the same names for different pictures.
    audited = audited.with_columns(image="\0" + pl.col("image"))
    setting = job.setting(pl.concat([train, audited], how="diagonal"))
    backbone = Backbone(Classifier(**params.classifier), params.zero_shot_clip, job.models)
    refitted = refit(setting, backbone, train, audited, Training(**params.training), params.seed)
    backbone.export(refitted.head, setting.labels, Path(job.output.model))
    job.write("groups", refitted.groups)
    job.write("table", refitted.table)
