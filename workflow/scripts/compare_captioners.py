from b2t.experiments.ablations import by_captioner
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    captioners = job.read("captions")["captioner"].unique(maintain_order=True).to_list()
    job.write("table8", by_captioner(job.read("lists"), job.read("candidates"), captioners))
