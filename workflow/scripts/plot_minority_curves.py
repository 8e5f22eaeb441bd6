from pathlib import Path

from b2t.debiasing_job import DebiasingJob
from b2t.experiments.table6 import minority_curves
from b2t.methods.splits import split, unseen_test_split
from b2t.report.figures import draw_roc_curves

with DebiasingJob(globals()["snakemake"]) as job:
    images, params = job.read("images"), job.params
    train, validation = (split(images, name, "draw Figure 5") for name in ("train", "validation"))
    test = unseen_test_split(images, job.read("predictions"))
    curves = minority_curves(
        job.setting(train),
        train,
        validation,
        test,
        job.read("features"),
        params.training["inverse_penalty"],
        params.seed,
    )
    job.write("curves", curves)
    draw_roc_curves(curves, Path(job.output.figure))
