rule render_report:
    """One self-contained page about the data set's classifier, and its gist as text."""
    input:
        unpack(audit_files),
        unpack(debiasing_tables),
    output:
        page="results/{dataset}/report.html",
        summary="results/{dataset}/summary.txt",
    log:
        "logs/{dataset}/render_report.log",
    conda:
        "../envs/b2t.yaml"
    params:
        dataset=lambda wildcards: dataset_of(wildcards).params(
            "classifier", "class_names", "report_tables"
        ),
    script:
        "../workflow/scripts/render_report.py"


rule render_prompt_report:
    """The same for a prompt set."""
    input:
        unpack(prompt_set_files),
    output:
        page="results/{prompt_set}/report.html",
        summary="results/{prompt_set}/summary.txt",
    log:
        "logs/{prompt_set}/render_prompt_report.log",
    conda:
        "../envs/b2t.yaml"
    params:
        harmless=lambda wildcards: prompt_set_of(wildcards).harmless,
    script:
        "../workflow/scripts/render_prompt_report.py"
