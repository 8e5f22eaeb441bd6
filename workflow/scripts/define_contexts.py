from b2t.config import Context
from b2t.debiasing_job import DebiasingJob
from b2t.experiments.setting import contexts_table
from b2t.methods.contexts import candidate_contexts

with DebiasingJob(globals()["snakemake"]) as job:
    if job.params.contexts is None:
        audited = job.read("predictions")
        contexts = job.setting(audited, candidate_contexts(job.read("findings"))).merged(audited)
    else:
        contexts = [Context(**context) for context in job.params.contexts]
    job.write("contexts", contexts_table(contexts))
