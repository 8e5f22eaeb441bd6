from b2t.experiments.table2 import shift_table
from b2t.job import Job
from b2t.methods.splits import unseen_test_split

with Job(globals()["snakemake"]) as job:
    test = unseen_test_split(job.read("images"), job.read("predictions"))
    job.write(
        "table2",
        shift_table(job.read("prompts"), test, job.params.clips, job.models, job.params.seed),
    )
