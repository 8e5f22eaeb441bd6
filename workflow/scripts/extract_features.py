from b2t.config import Classifier
from b2t.job import Job
from b2t.models.classifiers.refit import Backbone

with Job(globals()["snakemake"]) as job:
    backbone = Backbone(Classifier(**job.params.classifier), job.params.fallback, job.models)
    job.write("embeddings", backbone.features(job.read("images")))
