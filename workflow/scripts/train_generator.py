from pathlib import Path

from b2t.config import TinyTraining
from b2t.job import Job
from b2t.models.diffusion.tiny import train_tiny_pipeline

with Job(globals()["snakemake"]) as job:
    train_tiny_pipeline(Path(job.output.model), TinyTraining(**job.params.training), job.models)
