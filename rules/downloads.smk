# On a cluster the submit host downloads the models, and compute jobs stay offline.

if workflow.remote_exec:
    os.environ.update(HF_HUB_OFFLINE="1")


localrules:
    download_models,


rule download_models:
    """Fetch every model that the rules of a data set or prompt set may load."""
    output:
        marker=touch("results/{name}/.models"),
    log:
        "logs/{name}/download_models.log",
    conda:
        "../envs/b2t.yaml"
    params:
        names=lambda wildcards: models_of(settings, wildcards.name),
        runtime=RUNTIME,
    script:
        "../workflow/scripts/download_models.py"
