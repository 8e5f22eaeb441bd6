from b2t.experiments.ablations import by_template
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    lists, predictions, embeddings = map(job.read, ("lists", "predictions", "embeddings"))
    embed = job.models.embedder(job.params.scoring_clip)
    job.write("table9", by_template(lists, predictions, embeddings, job.params.templates, embed))
