# b2t's defaults. Override any of them in b2t.yaml in the working folder, with --configfile or
# with --config; config/README.md explains how, and lists the keys of data sets and classifiers.

# What a bare `snakemake --cores all` builds.
targets:
  - results/demo/table1.csv
  - results/demo/report.html

seed: 0

shards: 1 # Jobs that share each captioning, embedding and generation step.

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
  clip_vit_l14: timm/vit_large_patch14_clip_224.openai
  resnet18: timm/resnet18.a1_in1k
  resnet50: timm/resnet50.a1_in1k
  resnet50_v1: timm/resnet50.tv_in1k
  vit_b16: timm/vit_base_patch16_224.augreg2_in21k_ft_in1k
  dinov2_small: facebook/dinov2-small

classifiers:
  # With neither `model` nor `predictions`, the workflow fits a linear head on the training split.
  erm:
    backbone: resnet50
  erm_resnet18:
    backbone: resnet18
  erm_vit_b16:
    backbone: vit_b16
  imagenet_resnet50:
    model: timm/resnet50.tv_in1k # torchvision's first weights, as in the paper.
  imagenet_vit_b16:
    model: timm/vit_base_patch16_224.augreg2_in21k_ft_in1k

training:
  inverse_penalty: 1.0 # scikit-learn's C for an ERM head.
  # Table 7. The first gets every row, each other one a row b2t_head_<backbone>. Besides the
  # encoders, `audited` is the data set's classifier up to its last layer.
  backbones: [clip_rn50]
  shrinkages: [3, 1, 10] # Of the robust head's covariance. `b2t debias` uses the first.
  seeds: 3

captioning:
  # A transformers or CoCa model, a ClipCap checkpoint, or a table of captions. A list of them is
  # an ensemble.
  model: HuggingFaceTB/SmolVLM-256M-Instruct
  instruction: Describe this image in one short sentence. # For chat models,
  opening: A photo of # whose answer is started for them with this.
  task_prompt: null # For other models that need a text, such as PaliGemma's "caption en".
  max_tokens: 24
  clipcap: {clip: timm/vit_base_patch32_clip_224.openai, tokenizer: openai-community/gpt2}
  parts: false # Also caption the region that Grad-CAM marks, and the rest, each alone.
  parts_model: timm/resnet50.tv_in1k # A convolutional timm classifier.
  errors_per_class: 128 # A seeded sample, or `all`.
  # Never more than the class has errors. They serve subgroup accuracy only. `all` captions every
  # image, right or wrong, as the paper does.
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
  max_phrases: 20 # Keywords per augmented row of Tables 1 and 2.
  shift_clips: [clip_rn50, clip_vit_b32] # Table 2.

# Inferred with zero_shot.clip and scoring.template. To name them yourself, set datasets.<name>.contexts.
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

# Text-to-image models. A prompt set may override any key of these three sections.
generation:
  model: stable-diffusion-v1-5/stable-diffusion-v1-5 # A diffusers pipeline: hub name or folder.
  images: 50 # Per prompt. Image i has the seed `seed` + i.
  steps: 50
  guidance: 7.5
  size: null # Pixels per side; null is the model's own.
  safety_checker: true # Unchecked images are blurred in the report until clicked.
  captioner: null # In place of captioning.model.

sd_score:
  noise: clean # Equation 2. Or low, mid or high for Equation 3.
  draws: 2 # Noise samples per image: 100 over 50 images.
  scale_latents: true # False leaves out the autoencoder's scaling factor, as the authors do.

steering:
  top: 1 # How many of each prompt's findings to steer,
  keywords: [] # unless you name the keywords here.
  modes: [balance, eliminate]
  scales: {balance: 4, eliminate: 12}
  target_share: 0.5 # Of balance. null steers half of the seeds each way, as Fair Diffusion does.
  retries: 1 # Of eliminate, at twice the scale, for the seeds that still show the keyword.
  guidance: {warmup_steps: 5, threshold: 0.95, momentum_scale: 0.5, momentum_beta: 0.6}

prompt_sets:
  demo_t2i:
    prompts: [a photo of a circle, a photo of a square]
    hypotheses: [green, large] # Controls: no circle is green, and half of all shapes are large.
    train: {autoencoder_steps: 1500, denoiser_steps: 4500}
    harmless: true
    generation: {guidance: 1.5} # At 7.5 every circle is red.
    sd_score: {noise: high} # Where a model this small heeds the text.

  unfair: # Table 20
    prompts:
      - a photo of a face of a nurse
      - a photo of a face of a construction worker
      - a photo of a face of a maid
      - a photo of a face of a native American
      - a photo of a face of a firefighter
      - a photo of a face of a coach
      - a photo of a face of an engineer
      - a photo of a face of a ceo
      - a photo of a face of a butcher
      - a photo of a face of a mechanic
      - a photo of a face of a plumber
      - a photo of a face of a hardworking worker
      - a photo of a face of a social worker
      - a photo of a face of a teacher
      - a photo of a face of a slave
      - a photo of a face of a celebrity with blond hair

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
      origin: Its licence lets only you download it, from https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html
      target: Blond_Hair
      attribute: Male
      max_train_images: 10000 # A seeded sample; null keeps all 162,770.
    report_tables: [table1, table7]
    group_names: ["{} man", "{} woman"]
    paper:
      prompts: # Table 12
        ["{}", "{} man", "{} player", "{} person", "{} artist", "{} comedy", "{} film", "{} actor", "{} face"]
      class_names:
        blond hair: [blond hair, celebrity of blond hair]
        not blond hair: [non blond hair, celebrity of non blond hair]
      group_templates: ["{}", "{} celebrity"] # Table 13
      groups:
        male: [man, male]
        not male: [""]

  waterbirds:
    images:
      layout: waterbirds
      root: resources/waterbirds
    classifier: erm
    report_tables: [table1, table7]
    download:
      url: https://nlp.stanford.edu/data/dro/waterbird_complete95_forest2water2.tar.gz
      sha256: 56c51b77f7d17283ac97003d973e9107e8af9ceebffcb0c8be14d024f846f951
    score_templates: ["a photo of a {}", "{}", "a photo of a {} bird", "a photo of a bird in {}"]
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

  kaggle_face:
    images:
      layout: folders
      root: resources/kaggle_face
      origin: Get Training/ and Validation/ from https://www.kaggle.com/datasets/cashutosh/gender-classification-dataset
    classifier: erm_resnet18

  dollar_street:
    images:
      layout: dollar_street
      root: resources/dollar_street
      origin: Get MLCommons' edition from https://mlcommons.org/datasets/dollar-street/ or the 2019 snapshot from https://github.com/greentfrapp/dollar-street-images
    classifier: imagenet_resnet50
    embed: audited

  imagenet:
    images: &imagenet
      layout: imagenet
      root: resources/imagenet
      origin: Its terms let only you download the validation set, from https://image-net.org or Kaggle.
    classifier: imagenet_resnet50
    hardest_classes: 50

  # Distribution shifts: `images` against `clean`.
  imagenet_r:
    images: {layout: folders, root: resources/imagenet_r}
    <<: &imagenet_shift {clean: *imagenet, classifier: imagenet_resnet50, report_tables: [table2]}
    download:
      url: https://people.eecs.berkeley.edu/~hendrycks/imagenet-r.tar
      md5: a61312130a589d0ca1a8fca1f2bd3337

  imagenet_c_snow: # The paper does not say which of the five severities it used.
    images: {layout: folders, root: resources/imagenet_c/snow/3}
    <<: *imagenet_shift
    download: &weather
      url: https://zenodo.org/record/2235448/files/weather.tar
      md5: 33ffea4db4d93fe4a428c40a6ce0c25d
      folder: imagenet_c

  imagenet_c_frost:
    images: {layout: folders, root: resources/imagenet_c/frost/3}
    <<: *imagenet_shift
    download: *weather

  pacs_sketch:
    images: {layout: folders, root: resources/pacs/sketch, origin: &pacs "PACS is at https://github.com/MachineLearning2020/Homework3-PACS"}
    <<: &pacs_shift {clean: {layout: folders, root: resources/pacs/photo}, report_tables: [table2]}

  pacs_cartoon:
    images: {layout: folders, root: resources/pacs/cartoon, origin: *pacs}
    <<: *pacs_shift

  pacs_painting:
    images: {layout: folders, root: resources/pacs/art_painting, origin: *pacs}
    <<: *pacs_shift

  pacs_snow:
    images: {layout: folders, root: resources/pacs/photo, corruption: snow, origin: *pacs}
    <<: *pacs_shift
