from pathlib import Path

from b2t.config import Source
from b2t.data.predictions import among_images, read_predictions
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    file = Path(job.params.classifier["predictions"])
    rows = read_predictions(file, Source(**job.params.source).root)
    job.write("predictions", among_images(rows, job.read("images"), file))
