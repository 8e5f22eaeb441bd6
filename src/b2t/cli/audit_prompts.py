"""`b2t audit --prompt`: the audit of a text-to-image model."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from b2t.cli.launch import exclusive
from b2t.cli.options import absolute_if_there, refuse_options
from b2t.cli.out_folder import RESULTS, build, print_summary, saved_config
from b2t.config import Generation, merge
from b2t.config_files import load_settings
from b2t.data.prompt_sets import read_prompts
from b2t.errors import B2TError
from b2t.locations import DEFAULTS
from b2t.models.cached import Models
from b2t.models.diffusion.stored import StoredGenerator

CLASSIFIER_OPTIONS = (
    "predictions",
    "name",
    "weights",
    "classes",
    "preprocess",
    "restrict_classes",
    "target",
    "attribute",
    "quick",
    "column",
)


def audit_prompts(arguments: Namespace) -> None:
    out: Path = arguments.out
    refuse_options(arguments, CLASSIFIER_OPTIONS, "a classifier, not with --prompt")
    if len(arguments.model or ()) > 1:
        raise B2TError("--prompt takes one --model. Audit each into a folder of its own.")
    if images := arguments.images:
        refuse_options(arguments, ("count", "steer"), "images that b2t generates itself")
        if not images.is_dir() or images.resolve() == out.resolve():
            raise B2TError(f"{images} must be a folder of generated images, and not --out.")
    with exclusive(out):
        config = _config(saved_config(out, "prompt_sets"), arguments)
        settings = load_settings(DEFAULTS, config)
        read_prompts(settings.prompt_sets["audit"])
        if images and not arguments.model:
            config["prompt_sets"]["audit"]["report_tables"] = []
        else:
            runtime = settings.runtime.model_copy(update={"store": out / settings.runtime.store})
            generation = Generation(**settings.of_prompt_set("audit", "generation"))
            if refusal := StoredGenerator(generation, Models(runtime, 1)).refusal():
                if arguments.steer:
                    raise B2TError(refusal)
                print(refusal, file=sys.stderr)
                config["prompt_sets"]["audit"]["report_tables"] = []
        config["targets"] = [str(RESULTS / name) for name in ("report.html", "summary.txt")]
        build(out, config, config["targets"])
    print_summary(out)


def _config(saved: dict[str, Any], arguments: Namespace) -> dict[str, Any]:
    """The saved config with these prompts in place of any earlier ones."""
    own = {
        "prompts": arguments.prompt or [],
        "table": arguments.prompts and str(arguments.prompts),
        "folder": arguments.images and str(arguments.images),
        "hypotheses": arguments.hypothesis or [],
        "steering": {"keywords": arguments.steer or []},
        "report_tables": ["sd_scores", "figure7"],
    }
    chosen = {
        "model": arguments.model and absolute_if_there(arguments.model[0]),
        "images": arguments.count,
    }
    generation = {key: value for key, value in chosen.items() if value is not None}
    return merge(saved, {"prompt_sets": {"audit": own}, "generation": generation})
