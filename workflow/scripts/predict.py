from b2t.config import Classifier
from b2t.data.classes import readable_names
from b2t.data.predictions import accept
from b2t.job import Job
from b2t.methods.splits import audited
from b2t.models.classifiers.predict import predict

with Job(globals()["snakemake"]) as job:
    images = job.read("images")
    names = readable_names(images["label"].unique(), job.params.class_names)
    held_out = audited(images).drop("split", "group")
    predicted = predict(Classifier(**job.params.classifier), held_out, names, job.models)
    job.write("predictions", accept(held_out.with_columns(prediction=predicted)))
