# b2t's defaults. Override any of them in b2t.yaml in the working folder, with --configfile or
# with --config; config/README.md explains how, and lists the keys of data sets and classifiers.

# What a bare `snakemake --cores all` builds.
targets:
  - results/demo/table1.csv
  - results/demo/report.html

seed: 0

# None of these changes a result's key in the store.
runtime:
  store: store # Point several projects at one folder to share captions and embeddings.
  device: auto # Or cpu, cuda, cuda:N, mps.
  precision: auto # Reduced where the device is fast at it. Or float32, bfloat16, float16.
  flush_seconds: 30 # The most work that a killed job loses.

# Short names for models that turn images into vectors: a hub repository (add @REVISION to
# pin one) or a local folder.
encoders:
  clip_rn50: timm/resnet50_clip.openai
  clip_vit_b32: timm/vit_base_patch32_clip_224.openai
  resnet50: timm/resnet50.a1_in1k
  resnet50_v1: timm/resnet50.tv_in1k
  dinov2_small: facebook/dinov2-small

classifiers:
  # With neither `model` nor `predictions`, the workflow fits a linear head on the training split.
  erm:
    backbone: resnet50

training:
  inverse_penalty: 1.0 # scikit-learn's C for an ERM head.
  # Table 7. The first gets every row, each other one a row b2t_head_<backbone>. Besides the
  # encoders, `audited` is the data set's classifier up to its last layer.
  backbones: [clip_rn50]
  shrinkages: [3, 1, 10] # Of the robust head's covariance. `b2t debias` uses the first.
  seeds: 3

captioning:
  model: HuggingFaceTB/SmolVLM-256M-Instruct
  instruction: Describe this image in one short sentence.
  opening: A photo of # The start of the model's answer, written for it.
  max_tokens: 24
  # Every error is captioned, and per class at most this many correct images (never more than
  # it has errors). They serve subgroup accuracy only. `all` captions everything, as the paper does.
  correct_per_class: 64

# YAKE, as in the paper's Appendix G.
keywords:
  max_words: 3
  top: 20
  deduplication: 0.9

scoring:
  clip: clip_rn50 # The paper scores with clip_vit_b32.
  template: a photo of a {}
  false_discovery_rate: 0.05 # Over all classes and keywords of an audit.
  min_errors: 5 # A class with fewer is tested only as part of the pool.
  vocabulary: true # Also test the built-in scenes, objects, people, styles and conditions.
  extra_vocabulary: []
  hypotheses: [] # Your own suspicions. A short list is held to a milder correction.

zero_shot:
  clip: clip_rn50
  max_phrases: 20 # Keywords per augmented row of Table 1.

# Inferred with zero_shot.clip. To name them yourself, set datasets.<name>.contexts.
groups:
  max_contexts: 3 # Each one doubles the groups of every class.
  rounds: 5 # Of refining the words' guess on the images.

# table7_finetuned.csv, with the paper's settings for Waterbirds (G.1.3): 27 long GPU jobs.
finetuning:
  backbone: resnet50_v1
  epochs: 300
  batch_size: 128
  image_size: 224
  momentum: 0.9
  group_step: 0.01
  erm:
    - {learning_rate: 1.0e-3, weight_decay: 1.0e-4}
  gdro_b2t:
    - {learning_rate: 1.0e-3, weight_decay: 1.0e-4}
    - {learning_rate: 1.0e-4, weight_decay: 0.1}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 0}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 1}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 2}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 3}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 4}
    - {learning_rate: 1.0e-5, weight_decay: 1.0, adjustment: 5}

datasets:
  demo:
    images:
      layout: table
      root: resources/demo
      table: resources/demo/images.csv
    draw: true
    report_tables: [debiased, table1]
    group_names: ["{} on a beach background", "{} on a forest background"]

  celeba:
    images:
      layout: celeba
      root: resources/celeba
      target: Blond_Hair
      attribute: Male
      max_train_images: 10000 # A seeded sample; null keeps all 162,770.
    report_tables: [table1, table7]
    group_names: ["{} man", "{} woman"]

  waterbirds:
    images:
      layout: waterbirds
      root: resources/waterbirds
    classifier: erm
    report_tables: [table1, table7]
    download:
      url: https://nlp.stanford.edu/data/dro/waterbird_complete95_forest2water2.tar.gz
      sha256: 56c51b77f7d17283ac97003d973e9107e8af9ceebffcb0c8be14d024f846f951
    group_names: ["{} on a land background", "{} on a water background"]
    paper:
      prompts: # Table 12
        - "{}"
        - "{} on the forest"
        - "{} with woods"
        - "{} on a tree"
        - "{} on a branch"
        - "{} in the forest"
        - "{} on the tree"
        - "{} on the ocean"
        - "{} on a beach"
        - "{} on the lake"
        - "{} with a surfer"
        - "{} on the water"
        - "{} on a boat"
        - "{} on the dock"
        - "{} on the rocks"
        - "{} in the sunset"
        - "{} with a kite"
        - "{} on the sky"
        - "{} is on flight"
        - "{} is on flies"
      group_templates: # Table 13
        - "{}"
        - bird on {}
        - bird on a {}
        - bird and a {}
        - fowl on {}
        - fowl on a {}
        - fowl and a {}
      groups:
        land: [forest, woods, tree, branch]
        water: [ocean, beach, surfer, boat, dock, water, lake]
