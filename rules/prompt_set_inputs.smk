# How the rules of a prompt set choose their inputs and params.

TRAINED_GENERATOR = "results/{prompt_set}/model"
# Markers. Were the folders outputs, Snakemake would delete whatever a user keeps in them.
PICTURES = SimpleNamespace(
    generated="results/{prompt_set}/generated/.written",
    steered="results/{prompt_set}/steered/.written",
)


def prompt_set_of(wildcards):
    return settings.prompt_sets[wildcards.prompt_set]


def section(name):
    return lambda wildcards: settings.of_prompt_set(wildcards.prompt_set, name)


def generation(wildcards):
    trained = {"model": TRAINED_GENERATOR.format(**wildcards)}
    return section("generation")(wildcards) | (trained if prompt_set_of(wildcards).train else {})


def trained_generator(wildcards):
    return TRAINED_GENERATOR.format(**wildcards) if prompt_set_of(wildcards).train else []


def generator_stamp(wildcards):
    """A trained model is an input, which Snakemake watches itself."""
    model = None if prompt_set_of(wildcards).train else generation(wildcards)["model"]
    return freshness.model_stamp(model, prompt_set_of(wildcards).table), freshness.code_stamp()


GENERATOR_PARAMS = {"generation": generation, "runtime": RUNTIME, "stamp": generator_stamp}


def generated_files(wildcards):
    folder = f"results/{wildcards.prompt_set}"
    own = (
        {}
        if prompt_set_of(wildcards).folder
        else {"pictures": PICTURES.generated.format(**wildcards)}
    )
    return {"generated": f"{folder}/generated.parquet", **own}


def seeded_files(wildcards):
    if prompt_set_of(wildcards).folder:
        sys.exit(
            f"{ERROR_PREFIX}{wildcards.prompt_set} is a folder of images, with no seeds to steer."
        )
    return generated_files(wildcards)


def prompt_set_files(wildcards):
    prompt_set, folder = prompt_set_of(wildcards), f"results/{wildcards.prompt_set}"
    scored = "sd_scores" if prompt_set.report_tables else "keywords"
    files = {"captions": f"{folder}/captions.parquet", "keywords": f"{folder}/{scored}.parquet"}
    if prompt_set.folder:  # Images from elsewhere have no seeds to steer.
        files["skipped"] = f"{folder}/skipped.parquet"
    elif "figure7" in prompt_set.report_tables:
        files |= {name: f"{folder}/{name}.parquet" for name in ("steered", "figure7")}
        files["steered_pictures"] = PICTURES.steered.format(**wildcards)
    return generated_files(wildcards) | files
