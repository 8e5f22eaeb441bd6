rule caption_generated_images:
    """Caption every image that the safety checker let through."""
    input:
        unpack(generated_files),
        shards=shards_of(SHARDS.generated_captions),
    output:
        captions="results/{prompt_set}/captions.parquet",
    log:
        "logs/{prompt_set}/caption_generated_images.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=GPU_UNLESS_SHARDED,
        mem_mb=16000,
    params:
        captioning=lambda wildcards: settings.captioning_of(wildcards.prompt_set).params(),
        runtime=RUNTIME,
        stamp=lambda wildcards: freshness.model_stamp(
            *captioning_models(settings.captioning_of(wildcards.prompt_set))
        ),
    script:
        "../workflow/scripts/caption_generated_images.py"


rule extract_prompt_keywords:
    """Run YAKE on each prompt's captions, and count the images that show each keyword."""
    input:
        unpack(generated_files),
        captions=rules.caption_generated_images.output.captions,
    output:
        prompt_keywords="results/{prompt_set}/keywords.parquet",
    log:
        "logs/{prompt_set}/extract_prompt_keywords.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **LEXICON_PARAMS,
        keywords=settings.keywords.params("top", "deduplication"),
        supplied=lambda wildcards: [
            *prompt_set_of(wildcards).hypotheses,
            *section("steering")(wildcards)["keywords"],
        ],
        runtime=RUNTIME,
        stamp=encoder_stamp(settings.scoring.clip),
    script:
        "../workflow/scripts/extract_prompt_keywords.py"


rule score_prompt_keywords:
    """Table 20: the SD score of every keyword, at the configured noise level."""
    input:
        unpack(generated_files),
        checked=rules.check_generator.output.marker,
        keywords=rules.extract_prompt_keywords.output.prompt_keywords,
    output:
        sd_scores="results/{prompt_set}/sd_scores.parquet",
        sd_scores_csv="results/{prompt_set}/table20.csv",
    log:
        "logs/{prompt_set}/score_prompt_keywords.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=24000,
    params:
        **GENERATOR_PARAMS,
        sd_score=section("sd_score"),
    script:
        "../workflow/scripts/score_prompt_keywords.py"


rule compare_noise_levels:
    """Table 10: the SD score at every noise level."""
    input:
        unpack(generated_files),
        checked=rules.check_generator.output.marker,
        keywords=rules.extract_prompt_keywords.output.prompt_keywords,
    output:
        table10="results/{prompt_set}/table10.parquet",
        table10_csv="results/{prompt_set}/table10.csv",
    log:
        "logs/{prompt_set}/compare_noise_levels.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=24000,
    params:
        **GENERATOR_PARAMS,
        sd_score=section("sd_score"),
    script:
        "../workflow/scripts/compare_noise_levels.py"


rule steer_images:
    """Figure 7: generate the same seeds again with Fair Diffusion, and measure what changed."""
    input:
        unpack(seeded_files),
        sd_scores=rules.score_prompt_keywords.output.sd_scores,
    output:
        steered="results/{prompt_set}/steered.parquet",
        pictures=touch(PICTURES.steered),
        figure7="results/{prompt_set}/figure7.parquet",
        figure7_csv="results/{prompt_set}/figure7.csv",
    log:
        "logs/{prompt_set}/steer_images.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=16000,
    params:
        **GENERATOR_PARAMS,
        **LEXICON_PARAMS,
        steering=section("steering"),
    script:
        "../workflow/scripts/steer_images.py"
