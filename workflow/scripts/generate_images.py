from pathlib import Path

import polars as pl

from b2t.config import PromptSet
from b2t.data.prompt_sets import read_prompts
from b2t.job import Job
from b2t.models.diffusion.requests import Request

with Job(globals()["snakemake"]) as job:
    prompts = read_prompts(PromptSet(**job.params.prompt_set))
    seeds = range(job.params.seed, job.params.seed + job.generator.settings.images)
    wanted = pl.DataFrame([(prompt, seed) for prompt in prompts for seed in seeds], orient="row")
    requests = [Request(*row) for row in job.share(wanted).iter_rows()]
    job.write("generated", job.generator.images(requests, Path(job.output.folder)))
