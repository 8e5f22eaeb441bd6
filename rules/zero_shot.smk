rule build_prompts:
    """Augment the class names with the keywords, phrased as the captions phrase them."""
    input:
        images=rules.index_images.output.images,
        keywords=prompt_keywords,
        captions=default_classifier(rules.caption_images.output.captions),
    output:
        prompts="results/{dataset}/prompts.parquet",
    log:
        "logs/{dataset}/build_prompts.log",
    conda:
        "../envs/b2t.yaml"
    params:
        dataset=lambda wildcards: dataset_of(wildcards).params(
            "class_names", "group_names", "paper"
        ),
        zero_shot=settings.zero_shot.params(),
        scoring=settings.scoring.params(),
        scoring_clip=literal(settings.encoders[settings.scoring.clip]),
        runtime=RUNTIME,
    script:
        "../workflow/scripts/build_prompts.py"


rule evaluate_zero_shot:
    """Table 1: each set of prompts, and each correction, on the test split."""
    input:
        images=rules.index_images.output.images,
        predictions=default_classifier(PREDICTIONS),
        prompts=rules.build_prompts.output.prompts,
        contexts=default_classifier(rules.define_contexts.output.contexts),
        embeddings=embeddings_by(settings.zero_shot.clip),
    output:
        table="results/{dataset}/table1.parquet",
        table_csv="results/{dataset}/table1.csv",
    log:
        "logs/{dataset}/evaluate_zero_shot.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **GROUP_PARAMS,
        seed=settings.seed,
    script:
        "../workflow/scripts/evaluate_zero_shot.py"


rule evaluate_shift:
    """Table 2: zero-shot accuracy on the shifted images that the keywords did not come from."""
    input:
        images=rules.index_images.output.images,
        predictions=default_classifier(PREDICTIONS),
        prompts=rules.build_prompts.output.prompts,
    output:
        table2="results/{dataset}/table2.parquet",
        table2_csv="results/{dataset}/table2.csv",
    log:
        "logs/{dataset}/evaluate_shift.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        clips={name: settings.encoders[name] for name in settings.zero_shot.shift_clips},
        seed=settings.seed,
        runtime=RUNTIME,
        stamp=[encoder_stamp(name) for name in settings.zero_shot.shift_clips],
    script:
        "../workflow/scripts/evaluate_shift.py"
