# Shards only fill the store. The rule that they stand for then finds every value there.


wildcard_constraints:
    shard=r"\d+-of-\d+",


use rule embed_images as embed_images_shard with:
    input:
        images=rules.index_images.output.images,
    output:
        embeddings=temp(SHARDS.embeddings),
    log:
        "logs/{dataset}/embed_images_{encoder}_{shard}.log",
    resources:
        gpu=1,


use rule embed_audited_images as embed_audited_images_shard with:
    input:
        images=PREDICTIONS,
    output:
        embeddings=temp(SHARDS.audited),
    log:
        "logs/{dataset}/{classifier}/embed_audited_images_{shard}.log",
    resources:
        gpu=1,


use rule caption_images as caption_images_shard with:
    input:
        predictions=PREDICTIONS,
    output:
        captions=temp(SHARDS.captions),
    log:
        "logs/{dataset}/{classifier}/caption_images_{shard}.log",
    resources:
        gpu=1,


use rule generate_images as generate_images_shard with:
    input:
        trained_generator,
        downloaded_models,
    output:
        generated=temp(SHARDS.generated),
    log:
        "logs/{prompt_set}/generate_images_{shard}.log",
    resources:
        gpu=1,


use rule caption_generated_images as caption_generated_images_shard with:
    input:
        unpack(generated_files),
    output:
        captions=temp(SHARDS.generated_captions),
    log:
        "logs/{prompt_set}/caption_generated_images_{shard}.log",
    resources:
        gpu=1,
