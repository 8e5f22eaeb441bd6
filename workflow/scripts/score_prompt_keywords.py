from b2t.config import SdScore
from b2t.experiments.sd_score import sd_scores
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    images, keywords = job.read("generated"), job.read("keywords")
    job.write(
        "sd_scores", sd_scores(images, keywords, job.generator, SdScore(**job.params.sd_score))
    )
