"""`b2t audit`: write a config, run the workflow, print what it found."""

import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from b2t.cli.launch import exclusive
from b2t.cli.options import absolute_if_there, refuse_options
from b2t.cli.out_folder import RESULTS, build, print_summary, saved_config
from b2t.config import Classifier, Settings, Source, merge
from b2t.config_files import load_settings
from b2t.data.detect import detect_source
from b2t.data.files import IMAGE_SUFFIXES, walk
from b2t.data.inspection import MISSING, require_few
from b2t.data.layouts import table
from b2t.data.predictions import has_captions, read_predictions
from b2t.errors import B2TError, some
from b2t.locations import DEFAULTS, LOCAL_CONFIG
from b2t.models.hub import pin
from b2t.models.names import captioning_models, is_function, is_onnx, named_model


def audit(arguments: Namespace) -> None:
    out: Path = arguments.out
    if not arguments.images or not (arguments.predictions or arguments.model):
        raise B2TError("Give IMAGES with --predictions or --model, or a --prompt.")
    refuse_options(arguments, ("count", "steer"), "--prompt")
    first_file = next(iter(arguments.predictions or ()), None)
    source = detect_source(arguments.images, first_file, arguments.target, arguments.attribute)
    source = source.model_copy(update={"columns": dict(arguments.column or ())})
    given = _classifiers(arguments)
    have_captions = _check_predictions(arguments.predictions or [], source)
    _check(source, given, out)
    classifiers = dict(zip(_names(given, arguments.name), given, strict=True))
    with exclusive(out):
        config = _config(saved_config(out, "datasets"), source, classifiers)
        config["datasets"]["audit"]["quick"] = arguments.quick
        if arguments.hypothesis:
            config = merge(config, {"scoring": {"hypotheses": arguments.hypothesis}})
        settings = load_settings(DEFAULTS, config)
        supplied = have_captions and not arguments.model
        _check_models(settings, given, out, captioned=not (arguments.quick or supplied))
        clip = settings.scoring.clip
        targets = [
            RESULTS / "report.html",
            RESULTS / "summary.txt",
            RESULTS / "embeddings" / f"{clip}.parquet",
        ]
        config["targets"] = [str(target) for target in targets]
        build(out, config, config["targets"])
    print_summary(out)


def _classifiers(arguments: Namespace) -> list[Classifier]:
    """Predictions files, then models. The first is the baseline of a comparison."""
    options = {
        "classes": absolute_if_there(arguments.classes),
        "preprocess": absolute_if_there(arguments.preprocess),
        "restrict_classes": arguments.restrict_classes,
    }
    models = arguments.model or []
    if not models:
        refuse_options(arguments, ["weights", *options], "--model, not with --predictions")
    weights = arguments.weights or [None] * len(models)
    if len(models) == 1:
        models = models * len(weights)
    if len(models) != len(weights):
        raise B2TError("Give --weights for every --model, or several for a single one.")
    return [
        *(Classifier(predictions=file) for file in arguments.predictions or ()),
        *(
            Classifier(
                model=absolute_if_there(model),
                weights=file,
                run_in=Path.cwd() if is_function(model) else Path(),
                **options,
            )
            for model, file in zip(models, weights, strict=True)
        ),
    ]


def _check_predictions(files: list[Path], source: Source) -> bool:
    """Returns whether they all come with captions."""
    tables = [read_predictions(file, source.root, source.columns) for file in files]
    labelled = [rows.select("image", "label") for rows in tables]
    for file, rows in zip(files[1:], labelled[1:], strict=True):
        if odd := sorted({image for image, _ in set(rows.rows()) ^ set(labelled[0].rows())}):
            raise B2TError(
                f"{files[0]} and {file} differ in their images or labels: {some(odd, 3)}. To be "
                "compared, they must list the same."
            )
    return all(map(has_captions, tables))


def _check(source: Source, classifiers: list[Classifier], out: Path) -> None:
    """Refuse bad input before anything of an earlier audit is replaced."""
    if source.table is None and _holds_images(out, source.root):
        raise B2TError(f"--out {out} holds images of the audit. Give b2t a folder of its own.")
    if source.table:
        paths = table.read(source)["path"]
        require_few([(path, MISSING) for path in paths if not os.path.isfile(path)], len(paths))  # noqa: PTH113
    for own in classifiers:
        for needed in (own.weights, own.model if is_onnx(own.model or "") else None):
            if needed and not Path(needed).is_file():
                raise B2TError(f"{needed} does not exist. Check the path.")


def _holds_images(out: Path, root: Path) -> bool:
    """An audit's folder is passed over when images are listed, and a class would go with it."""
    out, root = out.resolve(), root.resolve()
    if out == root:
        return True
    is_new = not (out / LOCAL_CONFIG).exists()
    return out.is_relative_to(root) and is_new and any(walk(out, IMAGE_SUFFIXES))


def _check_models(
    settings: Settings, classifiers: list[Classifier], out: Path, captioned: bool
) -> None:
    """A wrong name should show now, not after the images have been read."""
    names = list(filter(None, map(named_model, classifiers)))
    if captioned:
        names += captioning_models(settings.captioning)
    for name in [*names, settings.encoders[settings.scoring.clip]]:
        if not (out / name).exists():
            pin(name, out / settings.runtime.store)


def _names(classifiers: list[Classifier], chosen: list[str] | None) -> list[str]:
    names = chosen or [_default_name(classifier, parents=0) for classifier in classifiers]
    if not chosen and len(set(names)) < len(names):  # As with old/preds.csv and new/preds.csv.
        names = [_default_name(classifier, parents=1) for classifier in classifiers]
    if not len(set(names)) == len(names) == len(classifiers):
        raise B2TError(f"Give each of the {len(classifiers)} classifiers a --name of its own.")
    return names


def _default_name(classifier: Classifier, parents: int) -> str:
    origin = Path(str(classifier.predictions or classifier.weights or classifier.model))
    parts = [*origin.parts[-1 - parents : -1], origin.stem if origin.is_file() else origin.name]
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", "_".join(parts)).strip("_.-") or "classifier"


def _config(
    saved: dict[str, Any], source: Source, classifiers: dict[str, Classifier]
) -> dict[str, Any]:
    """The saved config with this audit's images and classifiers in place of any earlier ones."""
    names = list(classifiers)
    dataset = {"classifier": names[-1], "compare": names if names[1:] else [], "embed": "audited"}
    config = merge(saved, {"datasets": {"audit": dataset}, "classifiers": {}})
    config["datasets"]["audit"]["images"] = source.model_dump(mode="json", exclude_defaults=True)
    tables = config["datasets"]["audit"].get("report_tables", [])
    # That refit belongs to the earlier audit; `b2t debias` asks for a new one.
    config["datasets"]["audit"]["report_tables"] = [
        table for table in tables if table != "debiased"
    ]
    for name, classifier in classifiers.items():
        config["classifiers"][name] = classifier.model_dump(mode="json", exclude_defaults=True)
    return config
