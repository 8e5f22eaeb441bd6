from pathlib import Path

from b2t.config import Source
from b2t.data.index import index_images
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    unpack_to = job.params.source["unpack_to"] or Path(job.output.images).with_name("unpacked")
    source = Source(**job.params.source | {"unpack_to": unpack_to})
    job.write("images", index_images(source, job.params.seed))
