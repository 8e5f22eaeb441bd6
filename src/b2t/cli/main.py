"""Argument parsing, and one line for every error that the user can fix."""

import argparse
import sys
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from b2t import startup  # noqa: F401
from b2t.cli import launch
from b2t.config import Columns
from b2t.errors import B2TError, one_line

COLUMN_NAMES = get_args(get_args(Columns)[0])


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _column(text: str) -> tuple[str, str]:
    name, _, header = text.partition("=")
    if name not in COLUMN_NAMES or not header:
        raise argparse.ArgumentTypeError(
            f"write NAME=HEADER, with NAME among {', '.join(COLUMN_NAMES)}"
        )
    return name, header


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="b2t", description="Find out, in words, where an image model is biased."
    )
    parser.add_argument("--version", action="version", version=f"b2t {version('b2t')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the packaged workflow here; takes Snakemake's arguments")

    audit = commands.add_parser(
        "audit", help="find the biases of a classifier or a text-to-image model and write a report"
    )
    audit.add_argument(
        "images",
        type=_path,
        nargs="?",
        metavar="IMAGES",
        help="a folder of images, a table of paths and labels, or Parquet with image bytes; with "
        "--prompt, optionally a folder of its images",
    )
    audit.add_argument(
        "--out",
        type=_path,
        required=True,
        metavar="DIR",
        help="where to work; reuse it to reuse captions and embeddings",
    )
    audit.add_argument(
        "--predictions",
        type=_path,
        action="append",
        metavar="FILE",
        help="a table with image, label and prediction; repeat it to compare classifiers",
    )
    audit.add_argument(
        "--model",
        action="append",
        help="a hub name, a folder, timm/NAME or torchvision/NAME, an .onnx file, or "
        "module:function; repeat it to compare; with --prompt, a diffusers pipeline",
    )
    audit.add_argument(
        "--name",
        action="append",
        help="each classifier's name in DIR (default: from the file or model)",
    )
    audit.add_argument(
        "--hypothesis",
        action="append",
        metavar="WORDS",
        help="also test this keyword; may be repeated",
    )
    audit.add_argument(
        "--quick",
        action="store_true",
        help="test the built-in vocabulary alone, without a captioner",
    )
    model = audit.add_argument_group("with --model")
    model.add_argument(
        "--weights",
        action="append",
        type=_path,
        metavar="FILE",
        help="your weights for timm/NAME or torchvision/NAME; repeat it to compare checkpoints",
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
    prompts = audit.add_argument_group("for a text-to-image model")
    prompts.add_argument("--prompt", action="append", metavar="TEXT", help="may be repeated")
    prompts.add_argument(
        "--prompts", type=_path, metavar="FILE", help="a table with a column named prompt"
    )
    prompts.add_argument("--count", type=int, metavar="N", help="images per prompt (default: 50)")
    prompts.add_argument(
        "--steer",
        action="append",
        metavar="WORDS",
        help="steer this keyword instead of each prompt's first finding; may be repeated",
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
    command.add_argument(
        "--column",
        type=_column,
        action="append",
        metavar="NAME=HEADER",
        help="read b2t's column NAME from this header, as in label=truth; may be repeated",
    )
    data = command.add_argument_group("with CelebA or Parquet")
    data.add_argument("--target", help="the attribute or column that the model predicts")
    data.add_argument(
        "--attribute", help="the attribute or column that gives the true groups, for evaluation"
    )


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        if sys.argv[1:2] == ["run"]:
            launch.run(sys.argv[2:])
        arguments = _parser().parse_args()
        # Imported late, so that --help and `b2t run` start at once.
        from b2t.cli.audit import audit
        from b2t.cli.audit_prompts import audit_prompts
        from b2t.cli.debias import debias

        if arguments.command == "debias":
            debias(arguments)
        elif arguments.prompt or arguments.prompts:
            audit_prompts(arguments)
        else:
            audit(arguments)
    except (B2TError, OSError) as error:
        sys.exit(one_line(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
