from b2t.errors import B2TError
from b2t.job import Job

with Job(globals()["snakemake"]) as job:
    if refusal := job.generator.refusal():
        raise B2TError(f"{refusal} For their report, set the prompt set's report_tables to [].")
