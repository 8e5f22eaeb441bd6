localrules:
    check_generator,


rule train_generator:
    """Train the demo's tiny diffusion model. It resumes from the store."""
    output:
        model=directory(TRAINED_GENERATOR),
    log:
        "logs/{prompt_set}/train_generator.log",
    conda:
        "../envs/b2t.yaml"
    threads: 2
    params:
        training=lambda wildcards: prompt_set_of(wildcards).train.params(),
        runtime=RUNTIME,
        stamp=freshness.code_stamp(),
    script:
        "../workflow/scripts/train_generator.py"


rule check_generator:
    """Refuse SD scores and steering for another family of model, before any long work."""
    input:
        trained_generator,
        downloaded_models,
    output:
        marker=touch("results/{prompt_set}/.stable_diffusion"),
    log:
        "logs/{prompt_set}/check_generator.log",
    priority: 1
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    params:
        **GENERATOR_PARAMS,
    script:
        "../workflow/scripts/check_generator.py"


rule generate_images:
    """Generate each prompt's seeded images."""
    input:
        trained_generator,
        downloaded_models,
        shards=shards_of(SHARDS.generated),
    output:
        generated="results/{prompt_set}/generated.parquet",
        pictures=touch(PICTURES.generated),
    log:
        "logs/{prompt_set}/generate_images.log",
    wildcard_constraints:
        prompt_set=one_of(name for name, entry in settings.prompt_sets.items() if not entry.folder),
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=GPU_UNLESS_SHARDED,
        mem_mb=16000,
    params:
        **GENERATOR_PARAMS,
        prompt_set=lambda wildcards: prompt_set_of(wildcards).params("prompts", "table"),
        seed=settings.seed,
    script:
        "../workflow/scripts/generate_images.py"


rule import_images:
    """List images that were generated elsewhere."""
    input:
        downloaded_models,
    output:
        generated="results/{prompt_set}/generated.parquet",
        skipped="results/{prompt_set}/skipped.parquet",
        skipped_csv="results/{prompt_set}/skipped.csv",
    log:
        "logs/{prompt_set}/import_images.log",
    wildcard_constraints:
        prompt_set=one_of(name for name, entry in settings.prompt_sets.items() if entry.folder),
    conda:
        "../envs/b2t.yaml"
    params:
        prompt_set=lambda wildcards: prompt_set_of(wildcards).params("prompts", "folder"),
        runtime=RUNTIME,
        stamp=lambda wildcards: (
            freshness.model_stamp(prompt_set_of(wildcards).folder),
            freshness.code_stamp(),
        ),
    script:
        "../workflow/scripts/import_images.py"
