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
