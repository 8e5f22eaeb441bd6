"""`b2t audit`: write a config, run the workflow, print what it found."""

import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from b2t.cli import launch
from b2t.config import Classifier, Source, load_settings, merge, read_layer
from b2t.data.detect import detect_source
from b2t.data.index import require_files
from b2t.data.layouts import table
from b2t.data.predictions import read_predictions
from b2t.errors import B2TError
from b2t.locations import DEFAULTS, LOCAL_CONFIG
from b2t.models.names import is_function, is_onnx

RESULTS = Path("results/audit")


def audit(arguments: Namespace) -> None:
    out: Path = arguments.out
    source = detect_source(
        arguments.images, arguments.predictions, arguments.target, arguments.attribute
    )
    classifier = _classifier(arguments)
    _check(source, classifier, out)
    name = arguments.name or _default_name(classifier)
    with launch.exclusive(out):
        config = _config(read_layer(out / LOCAL_CONFIG), source, name, classifier)
        if arguments.hypothesis:
            config = merge(config, {"scoring": {"hypotheses": arguments.hypothesis}})
        clip = load_settings(DEFAULTS, config).scoring.clip
        targets = [
            RESULTS / "report.html",
            RESULTS / "summary.txt",
            RESULTS / "embeddings" / f"{clip}.parquet",
        ]
        config["targets"] = [str(target) for target in targets]
        launch.build(out, config, config["targets"])
    print((out / RESULTS / "summary.txt").read_text("utf-8"))
    print(f"Report: {out / RESULTS / 'report.html'}")


def _classifier(arguments: Namespace) -> Classifier:
    options = {
        "weights": arguments.weights,
        "classes": _absolute_if_there(arguments.classes),
        "preprocess": _absolute_if_there(arguments.preprocess),
        "restrict_classes": arguments.restrict_classes,
    }
    if arguments.predictions:
        if given := [key.replace("_", "-") for key, value in options.items() if value]:
            raise B2TError(f"--{given[0]} goes with --model, not with --predictions.")
        return Classifier(predictions=arguments.predictions)
    run_in = Path.cwd() if is_function(arguments.model) else Path()
    return Classifier(model=_absolute_if_there(arguments.model), run_in=run_in, **options)


def _absolute_if_there(name: str | None) -> str | None:
    """The workflow runs in another folder. Names that are no paths stay as they are."""
    return str(Path(name).absolute()) if name and os.path.exists(name) else name  # noqa: PTH110


def _check(source: Source, classifier: Classifier, out: Path) -> None:
    """Refuse bad input before anything of an earlier audit is replaced."""
    if out.resolve() == source.root.resolve() and source.table is None:
        raise B2TError("--out is the images folder itself. Give b2t a folder of its own.")
    if classifier.predictions:
        read_predictions(classifier.predictions, source.root)
    if source.table:
        require_files([Path(path) for path in table.read(source)["path"]])
    graph = classifier.model if is_onnx(classifier.model or "") else None
    for file in (classifier.weights, graph):
        if file and not Path(file).is_file():
            raise B2TError(f"{file} does not exist. Check the path.")


def _default_name(classifier: Classifier) -> str:
    origin = Path(str(classifier.predictions or classifier.weights or classifier.model))
    name = origin.stem if origin.is_file() else origin.name
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_.-") or "classifier"


def _config(
    saved: dict[str, Any], source: Source, name: str, classifier: Classifier
) -> dict[str, Any]:
    """The saved config with this audit's images and classifier in place of any earlier ones."""
    config = merge(
        saved, {"datasets": {"audit": {"classifier": name, "embed": "audited"}}, "classifiers": {}}
    )
    config["datasets"]["audit"]["images"] = source.model_dump(mode="json", exclude_defaults=True)
    tables = config["datasets"]["audit"].get("report_tables", [])
    # That refit belongs to the earlier audit; `b2t debias` asks for a new one.
    config["datasets"]["audit"]["report_tables"] = [
        table for table in tables if table != "debiased"
    ]
    config["classifiers"][name] = classifier.model_dump(mode="json", exclude_defaults=True)
    return config
