"""diffusers' real pipeline classes, small and with random weights."""

import diffusers
import torch
from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker
from transformers import CLIPConfig, CLIPImageProcessor, CLIPTextModelWithProjection

from b2t.models.diffusion.tiny import TEXT_WIDTH, untrained_pipeline

SCHEDULE = {
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "beta_schedule": "scaled_linear",
    "steps_offset": 1,
}


def small_pipeline(family):
    torch.manual_seed(0)
    parts = untrained_pipeline().components
    parts["unet"] = diffusers.UNet2DConditionModel.from_config(
        parts["unet"].config, addition_embed_type=None
    )
    for name, weight in parts["unet"].named_parameters():
        if "attn2.to_v" in name:
            weight.data *= 30  # Otherwise a random network all but ignores the text.
    if family == "sd1":
        parts["scheduler"] = diffusers.PNDMScheduler(**SCHEDULE, skip_prk_steps=True)
    if family == "sd2":
        parts["scheduler"] = diffusers.DDIMScheduler(
            **SCHEDULE, prediction_type="v_prediction", clip_sample=False
        )
    if family == "ancestral":
        parts["scheduler"] = diffusers.EulerAncestralDiscreteScheduler(**SCHEDULE)
    if family == "other":
        parts["scheduler"] = diffusers.LCMScheduler()
        parts["unet"] = diffusers.UNet2DConditionModel.from_config(
            parts["unet"].config, time_cond_proj_dim=8
        )
        return diffusers.LatentConsistencyModelPipeline(**parts, requires_safety_checker=False)
    if family != "sdxl":
        return diffusers.StableDiffusionPipeline(**parts, requires_safety_checker=False)
    second = CLIPTextModelWithProjection(parts["text_encoder"].config)
    unet = diffusers.UNet2DConditionModel.from_config(
        parts["unet"].config,
        cross_attention_dim=2 * TEXT_WIDTH,
        addition_embed_type="text_time",
        addition_time_embed_dim=4,
        projection_class_embeddings_input_dim=6 * 4 + second.config.projection_dim,
    )
    return diffusers.StableDiffusionXLPipeline(
        parts["vae"],
        parts["text_encoder"],
        second,
        parts["tokenizer"],
        parts["tokenizer"],
        unet,
        diffusers.EulerDiscreteScheduler(**SCHEDULE),
    )


def with_safety_checker(pipeline, flagging):
    """The real checker, with its threshold set so that it flags just that many of these images."""
    sizes = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    config = CLIPConfig(vision_config=sizes | {"image_size": 32, "patch_size": 8}, projection_dim=8)
    checker, extractor = (
        StableDiffusionSafetyChecker(config).eval(),
        CLIPImageProcessor(size=32, crop_size=32),
    )
    number, images = flagging
    with torch.no_grad():
        features = checker.vision_model(extractor(images, return_tensors="pt").pixel_values)[1]
        vectors = torch.nn.functional.normalize(checker.visual_projection(features), dim=1)
        direction = torch.nn.functional.normalize(vectors[0] - vectors.mean(dim=0), dim=0)
        checker.concept_embeds[:] = direction
        checker.concept_embeds_weights[:] = (
            (vectors @ direction).topk(number + 1).values[-2:].mean()
        )
        checker.special_care_embeds_weights[:] = 2
    parts = pipeline.components | {"safety_checker": checker, "feature_extractor": extractor}
    return type(pipeline)(**parts)
