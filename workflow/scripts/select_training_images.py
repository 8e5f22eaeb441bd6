from b2t.job import Job
from b2t.methods.splits import training_rows

with Job(globals()["snakemake"]) as job:
    job.write("images", training_rows(job.read("images"), job.read("predictions")))
