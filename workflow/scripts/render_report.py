from pathlib import Path

from b2t.artifacts import write_text
from b2t.job import Job
from b2t.report.page import render_report

with Job(globals()["snakemake"]) as job:
    dataset = job.params.dataset
    audit = {name: job.read(name) for name, _ in job.input.items()}
    tables = {name: audit.pop(name) for name in dataset["report_tables"]}
    page, summary = render_report(
        dataset["classifier"], audit, tables, dataset["class_names"], job.provenance()
    )
    write_text(page, Path(job.output.page))
    write_text(summary, Path(job.output.summary))
