from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from b2t.config import PromptSet
from b2t.data.prompt_sets import read_prompts
from b2t.job import Job
from b2t.models.diffusion.requests import Request
from b2t.models.diffusion.stored import cleared

with Job(globals()["snakemake"]) as job:
    prompts = read_prompts(PromptSet(**job.params.prompt_set))
    seeds = range(job.params.seed, job.params.seed + job.generator.settings.images)
    wanted = pl.DataFrame([(prompt, seed) for prompt in prompts for seed in seeds], orient="row")
    requests = [Request(*row) for row in job.share(wanted).iter_rows()]
    with TemporaryDirectory() as scratch:  # For a shard, which only fills the store.
        marker = job.output.get("pictures")
        folder = cleared(Path(marker).parent) if marker else Path(scratch)
        job.write("generated", job.generator.images(requests, folder))
