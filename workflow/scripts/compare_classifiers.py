from b2t.discovery import lexicon_of
from b2t.experiments.compare import Comparison
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    params = job.params
    tables = {name: job.read_each(name) for name, _ in job.input.items() if name != "embeddings"}
    comparison = Comparison(
        {
            classifier: {name: each[number] for name, each in tables.items()}
            for number, classifier in enumerate(params.classifiers)
        }
    )
    gaps = comparison.keyword_gaps(
        job.read("embeddings"),
        lambda words: lexicon_of(words, params.template, params.scoring_clip, job.models),
    )
    job.write("table3", gaps)
    job.write("changes", comparison.changes())
