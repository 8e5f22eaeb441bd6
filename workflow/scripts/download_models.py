from b2t.job import Job
from b2t.models.downloads import download

with Job(globals()["snakemake"]) as job:
    for name in job.params.names:
        download(name, job.models.runtime.store)
