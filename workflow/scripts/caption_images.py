from b2t.captioning import caption, choose
from b2t.config import Captioning
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    predictions, settings = job.read("predictions"), Captioning(**job.params.captioning)
    chosen = choose(predictions, settings, job.params.seed, **job.params.scope)
    job.write("captions", caption(job.share(chosen), predictions, job.models, settings))
