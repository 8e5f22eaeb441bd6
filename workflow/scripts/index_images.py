from pathlib import Path

from b2t.config import Source
from b2t.data.index import index_images
from b2t.data.inspection import split_skipped
from b2t.data.shift import pool
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    seed, store = job.params.seed, job.models.runtime.store
    unpack_to = {
        "unpack_to": job.params.source["unpack_to"] or Path(job.output.images).with_name("unpacked")
    }
    images = index_images(Source(**job.params.source | unpack_to), seed, store)
    if shift := job.params.shift:
        clean = index_images(Source(**shift["clean"] | unpack_to), seed, store)
        images = pool(images, clean, shift["shift_share"], seed)
    usable, skipped = split_skipped(images)
    job.write("images", usable)
    job.write("skipped", skipped)
