from pathlib import Path

from b2t.config import Source
from b2t.data.predictions import among_images, read_predictions
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    file, source = Path(job.params.classifier["predictions"]), Source(**job.params.source)
    rows = read_predictions(file, source.root, source.columns)
    usable = rows.join(job.read("skipped"), on="image", how="anti", maintain_order="left")
    job.write("predictions", among_images(usable, job.read("images"), file))
