def compared(wildcards):
    if len(names := dataset_of(wildcards).compare) < 2:
        sys.exit(
            f"{ERROR_PREFIX}List two or more classifiers in datasets.{wildcards.dataset}.compare."
        )
    return names


def compared_files(wildcards):
    tables = ("predictions", "keywords", "pooled_keywords", "findings", "evidence")
    folders = [f"results/{wildcards.dataset}/{name}" for name in compared(wildcards)]
    files = {table: [f"{folder}/{table}.parquet" for folder in folders] for table in tables}
    return files | {"embeddings": f"{folders[0]}/embeddings.parquet"}


rule compare_classifiers:
    """Tables 3 to 5: each classifier's keywords and findings against the first one's."""
    input:
        unpack(compared_files),
    output:
        table3="results/{dataset}/table3.parquet",
        table3_csv="results/{dataset}/table3.csv",
        changes="results/{dataset}/changes.parquet",
        changes_csv="results/{dataset}/changes.csv",
    log:
        "logs/{dataset}/compare_classifiers.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **LEXICON_PARAMS,
        classifiers=compared,
        runtime=RUNTIME,
    script:
        "../workflow/scripts/compare_classifiers.py"
