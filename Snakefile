# Bias-to-Text. Results go to results/{dataset}/, and one classifier's to a folder inside it.
# A text-to-image model's go to results/{prompt_set}/.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/dataset_inputs.smk"
include: "rules/prompt_set_inputs.smk"
include: "rules/downloads.smk"
include: "rules/images.smk"
include: "rules/embeddings.smk"
include: "rules/predictions.smk"
include: "rules/captions.smk"
include: "rules/keywords.smk"
include: "rules/tables.smk"
include: "rules/comparison.smk"
include: "rules/groups.smk"
include: "rules/zero_shot.smk"
include: "rules/heads.smk"
include: "rules/finetuning.smk"
include: "rules/generation.smk"
include: "rules/attributes.smk"
include: "rules/shards.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        settings.targets,
