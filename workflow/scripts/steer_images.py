from pathlib import Path

from b2t.config import Steering
from b2t.experiments.fair_diffusion import FairDiffusion, figure7
from b2t.job import Job
from b2t.models.diffusion.stored import cleared

with Job(globals()["snakemake"]) as job:
    params = job.params
    fair = FairDiffusion(
        job.generator,
        Steering(**params.steering),
        params.template,
        params.scoring_clip,
        cleared(Path(job.output.pictures).parent),
    )
    steered = fair.steer_all(job.read("generated"), job.read("sd_scores"))
    job.write("steered", steered)
    job.write("figure7", figure7(steered))
