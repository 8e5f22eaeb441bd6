from pathlib import Path

from b2t.config import Download
from b2t.data.demo import draw_demo
from b2t.data.download import download, staged
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    marker = Path(job.output.marker)
    root = marker.parent
    if not any(root.glob("*")):
        if job.params.download:
            download(Download(**job.params.download), root)
        else:
            with staged(root) as folder:
                draw_demo(folder)
    marker.touch()
