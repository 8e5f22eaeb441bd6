"""`b2t debias`: refit and export the classifier of an earlier audit."""

from argparse import Namespace
from pathlib import Path

from b2t.cli.launch import exclusive
from b2t.cli.out_folder import RESULTS, build, print_summary
from b2t.config_files import load_settings, read_layer
from b2t.data.detect import detect_source
from b2t.errors import B2TError
from b2t.locations import DEFAULTS, LOCAL_CONFIG


def debias(arguments: Namespace) -> None:
    out: Path = arguments.folder
    config = read_layer(out / LOCAL_CONFIG)
    if "audit" not in config.get("datasets", {}):
        raise B2TError(
            f"{out} holds no audit of a classifier. Run `b2t audit ... --out {out}` first."
        )
    with exclusive(out):
        dataset = load_settings(DEFAULTS, config).datasets["audit"]
        target, attribute = (
            arguments.target or dataset.images.target,
            arguments.attribute or dataset.images.attribute,
        )
        source = detect_source(arguments.train, None, target, attribute)
        source = source.model_copy(update={"columns": dict(arguments.column or ())})
        tables = [name for name in dataset.report_tables if name != "debiased"]
        config["datasets"]["audit"] |= {
            "training_images": source.model_dump(mode="json", exclude_defaults=True),
            "report_tables": ["debiased", *tables],
        }
        model = RESULTS / dataset.classifier / "debiased.safetensors"
        groups = model.with_name("groups.parquet")
        build(out, config, [str(path) for path in (RESULTS / "report.html", model, groups)])
    print_summary(out, model=model, groups=groups)
