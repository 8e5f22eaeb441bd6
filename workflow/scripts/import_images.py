from pathlib import Path

from b2t.data.prompt_sets import import_images
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    folder, (prompt,) = (job.params.prompt_set[key] for key in ("folder", "prompts"))
    images, skipped = import_images(Path(folder), prompt, job.models.runtime.store)
    job.write("generated", images)
    job.write("skipped", skipped)
