from b2t.config import Scoring
from b2t.discovery import discover
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    audit = discover(
        *map(job.read, ("predictions", "captions", "candidates", "embeddings")),
        settings=Scoring(**job.params.scoring),
        max_words=job.params.keywords["max_words"],
        class_names=job.params.class_names,
        clip=job.params.scoring_clip,
        models=job.models,
    )
    for name, table in vars(audit).items():
        job.write(name, table)
