from b2t.captioning import caption
from b2t.config import Captioning
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    settings = Captioning(**job.params.captioning)
    job.write("captions", caption(job.read("predictions"), job.models, settings, job.params.seed))
