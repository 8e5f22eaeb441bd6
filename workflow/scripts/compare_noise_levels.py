from b2t.config import SdScore
from b2t.experiments.sd_score import by_noise_level
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    images, keywords = job.read("generated"), job.read("keywords")
    job.write(
        "table10", by_noise_level(images, keywords, job.generator, SdScore(**job.params.sd_score))
    )
