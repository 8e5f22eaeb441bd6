from pathlib import Path

from b2t.artifacts import write_text
from b2t.job import Job
from b2t.report.prompt_page import render_prompt_report

with Job(globals()["snakemake"]) as job:
    tables = {name: job.read(name) for name, _ in job.input.items() if "pictures" not in name}
    page, summary = render_prompt_report(tables, job.params.harmless, job.provenance())
    write_text(page, Path(job.output.page))
    write_text(summary, Path(job.output.summary))
