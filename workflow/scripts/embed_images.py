from b2t.job import Job
from b2t.methods.splits import audited

with Job(globals()["snakemake"]) as job:
    images = job.read("images")
    chosen = audited(images) if job.params.embed == "audited" else images
    job.write("embeddings", job.models.embeddings(job.share(chosen), job.params.encoder))
