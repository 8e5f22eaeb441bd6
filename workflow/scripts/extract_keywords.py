from b2t.config import Keywords
from b2t.job import Job
from b2t.methods.keywords import candidate_keywords

with Job(globals()["snakemake"]) as job:
    settings = Keywords(**job.params.keywords)
    job.write(
        "candidates", candidate_keywords(job.read("captions"), job.read("predictions"), settings)
    )
