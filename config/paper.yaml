# The paper's models and settings: snakemake TARGET --configfile config/paper.yaml
# docs/paper.md says where to get the checkpoints that this file expects in resources/.

captioning:
  model: resources/checkpoints/conceptual_weights.pt # ClipCap
  correct_per_class: all

scoring:
  clip: clip_vit_b32
  vocabulary: false

zero_shot:
  clip: clip_rn50
  shift_clips: [clip_rn50, clip_vit_l14]

generation:
  captioner: Salesforce/blip2-opt-2.7b

sd_score:
  scale_latents: false

steering:
  target_share: null
  retries: 0

classifiers:
  waterbirds_erm: &waterbirds
    model: torchvision/resnet50
    weights: resources/checkpoints/waterbirds_erm.pth
    classes: landbird,waterbird
    preprocess: {crop_mode: squash, crop_pct: 0.875}
  waterbirds_gdro:
    <<: *waterbirds
    weights: resources/checkpoints/waterbirds_gdro.pth
  celeba_erm: &celeba
    model: torchvision/resnet50
    weights: resources/checkpoints/celeba_erm.pth
    classes: not blond hair,blond hair
    preprocess: {crop_pct: 1.0}
  celeba_gdro:
    <<: *celeba
    weights: resources/checkpoints/celeba_gdro.pth
  clip_vit_b16:
    model: timm/vit_base_patch16_clip_224.openai

datasets:
  waterbirds:
    classifier: waterbirds_erm
    compare: [waterbirds_erm, waterbirds_gdro]
  celeba:
    images: {max_train_images: null}
    classifier: celeba_erm
    compare: [celeba_erm, celeba_gdro]
  imagenet:
    compare: [imagenet_resnet50, imagenet_vit_b16]
  imagenet_r:
    compare: [imagenet_vit_b16, clip_vit_b16]
