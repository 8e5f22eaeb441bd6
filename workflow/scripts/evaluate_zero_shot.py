from b2t.debiasing_job import DebiasingJob
from b2t.experiments.table1 import zero_shot_predictions
from b2t.methods.metrics import accuracy_table
from b2t.methods.splits import unseen_test_split

with DebiasingJob(globals()["snakemake"]) as job:
    images = job.read("images")
    setting, test = job.setting(images), unseen_test_split(images, job.read("predictions"))
    validation, train = images.filter(split="validation"), images.filter(split="train")
    predicted = zero_shot_predictions(setting, job.read("prompts"), validation, train, test)
    correct = {method: classes == setting.classes(test) for method, classes in predicted.items()}
    job.write("table", accuracy_table(correct, test, train, job.params.seed))
