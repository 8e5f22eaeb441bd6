from b2t.arrays import indices
from b2t.config import Training
from b2t.experiments.table7 import head_predictions
from b2t.job import Job
from b2t.methods.metrics import accuracy_table
from b2t.methods.splits import grouped_splits, unseen_test_split

with Job(globals()["snakemake"]) as job:
    images, settings = job.read("images"), Training(**job.params.training)
    train, validation = grouped_splits(images, job.read("groups"))
    test = unseen_test_split(images, job.read("predictions"))
    features = {name: job.read(f"features_{n}") for n, name in enumerate(settings.backbones)}
    predicted = head_predictions(train, validation, test, features, settings, job.params.seed)
    truth = indices(test["label"], sorted(set(train["label"])))
    correct = {method: classes == truth for method, classes in predicted.items()}
    job.write("table", accuracy_table(correct, test, train, job.params.seed))
