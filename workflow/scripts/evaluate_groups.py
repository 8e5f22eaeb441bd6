from b2t.config import Published
from b2t.debiasing_job import DebiasingJob
from b2t.experiments.table6 import group_inference

with DebiasingJob(globals()["snakemake"]) as job:
    images, params = job.read("images"), job.params
    table = group_inference(
        job.setting(images),
        images.filter(split="train"),
        job.read("groups"),
        job.read("features"),
        Published(**params.paper),
        params.training["inverse_penalty"],
        params.seed,
    )
    job.write("table6", table)
