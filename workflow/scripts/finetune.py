from b2t.config import FineTuning
from b2t.experiments.finetuning import finetune
from b2t.job import Job
from b2t.methods.splits import grouped_splits, unseen_test_split

with Job(globals()["snakemake"]) as job:
    images, settings, run = (
        job.read("images").drop("group"),
        FineTuning(**job.params.finetuning),
        job.wildcards,
    )
    train, validation = grouped_splits(images, job.read("groups"))
    test = unseen_test_split(images, job.read("predictions"))
    step = getattr(settings, run.method)[int(run.step)]
    job.write(
        "run",
        finetune(
            train,
            validation,
            test,
            job.params.backbone,
            settings,
            step,
            run.method,
            int(run.seed),
            job.models,
        ),
    )
