from b2t.job import Job
from b2t.methods.metrics import accuracy_by_group

with Job(globals()["snakemake"]) as job:
    job.write("by_group", accuracy_by_group(job.read("predictions"), job.read("images")))
