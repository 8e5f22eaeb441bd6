"""Argument parsing, and one line for every error that the user can fix."""

import argparse
import sys
from importlib.metadata import version
from pathlib import Path

from b2t.cli import launch
from b2t.errors import ERROR_PREFIX, B2TError


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="b2t", description="Find out, in words, where an image model is biased."
    )
    parser.add_argument("--version", action="version", version=f"b2t {version('b2t')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the packaged workflow here; takes Snakemake's arguments")

    audit = commands.add_parser(
        "audit", help="find the biases of your classifier and write a report"
    )
    audit.add_argument(
        "images",
        type=_path,
        metavar="IMAGES",
        help="a folder of images, a table of paths and labels, or Parquet with image bytes",
    )
    audit.add_argument(
        "--out",
        type=_path,
        required=True,
        metavar="DIR",
        help="where to work; reuse it to reuse captions and embeddings",
    )
    source = audit.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--predictions", type=_path, metavar="FILE", help="a table with image, label and prediction"
    )
    source.add_argument(
        "--model",
        help="a hub name, a folder, timm/NAME or torchvision/NAME, an .onnx file, or "
        "module:function",
    )
    audit.add_argument(
        "--name", help="the classifier's name in DIR (default: from the file or model)"
    )
    audit.add_argument(
        "--hypothesis",
        action="append",
        metavar="WORDS",
        help="also test this keyword; may be repeated",
    )
    model = audit.add_argument_group("with --model")
    model.add_argument(
        "--weights",
        type=_path,
        metavar="FILE",
        help="your weights for timm/NAME or torchvision/NAME",
    )
    model.add_argument(
        "--classes", help="the outputs' names: a file with one per line, cat,dog or imagenet"
    )
    model.add_argument(
        "--preprocess", help="imagenet, or a YAML file with input_size, crop_pct, mean and std"
    )
    model.add_argument(
        "--restrict-classes", action="store_true", help="predict only classes that IMAGES has"
    )
    debias = commands.add_parser(
        "debias", help="refit the last layer of an audited classifier and export it"
    )
    debias.add_argument("folder", type=_path, metavar="DIR", help="the --out of an audit")
    debias.add_argument(
        "--train",
        type=_path,
        required=True,
        metavar="IMAGES",
        help="labelled training images, in any layout that audit reads",
    )
    for command in (audit, debias):
        _add_column_options(command)
    return parser


def _add_column_options(command: argparse.ArgumentParser) -> None:
    data = command.add_argument_group("with CelebA or Parquet")
    data.add_argument("--target", help="the attribute or column that the model predicts")
    data.add_argument(
        "--attribute", help="the attribute or column that gives the true groups, for evaluation"
    )


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        launch.run(sys.argv[2:])
    arguments = _parser().parse_args()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        # Imported late, so that --help and `b2t run` start at once.
        from b2t.cli.audit import audit
        from b2t.cli.debias import debias

        {"audit": audit, "debias": debias}[arguments.command](arguments)
    except (B2TError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
