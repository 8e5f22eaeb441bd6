"""b2t against the paper's procedure (A) and a competent script (B), side by side.

python benchmarks/speed.py IMAGES PREDICTIONS [--captioner CLIPCAP.pt] [--stages-only]

PREDICTIONS has `image`, `label` and `prediction`. It runs on a GPU if there is one.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

import polars as pl
import torch
import yaml
from baselines import Baseline, Clip
from timing import run_b2t, seconds
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from b2t.config import Settings
from b2t.config_files import load_settings
from b2t.data.inspection import with_hashes
from b2t.data.predictions import read_predictions
from b2t.data.vocabulary import built_in_vocabulary
from b2t.locations import DEFAULTS
from b2t.methods.keywords import extract_keywords
from b2t.methods.sampling import WRONG
from b2t.models.cached import Models
from b2t.models.clip import load_clip
from b2t.models.engine import Engine
from b2t.models.networks import load_encoder

ROUNDS = 3
SAMPLES = {"captions": 16, "images": 128, "texts": 512}  # Per round on a CPU; A gets a quarter.
GPU_FACTOR = 16
Rates = dict[str, dict[str, float]]


class Contest:
    def __init__(self, rows: pl.DataFrame, settings: Settings) -> None:
        self.rows, self.settings, self.threads = rows, settings, torch.get_num_threads()
        self.clip, self.models = (
            settings.encoders[settings.scoring.clip],
            Models(settings.runtime, self.threads),
        )
        self.engine = Engine(settings.runtime, self.threads)
        device = self.engine.device
        self.baselines = {
            "A": Baseline(device, torch.float32, False),
            "B": Baseline(device, self.engine.dtype, True),
        }
        self.stages: dict[str, dict[str, Callable]] = {}
        self.start_up = {name: seconds(partial(self._load, name)) for name in self.baselines}
        imports = [
            sys.executable,
            "-c",
            "import open_clip, yake; from transformers import AutoProcessor",
        ]
        importing = seconds(lambda: subprocess.run(imports, check=True))
        self.start_up = {name: loading + importing for name, loading in self.start_up.items()}

    def _load(self, name: str) -> None:
        clip, captioner = (
            Clip(self.baselines[name], self.clip),
            self.baselines[name].captioner(self.settings.captioning),
        )
        self.stages[name] = {"captions": captioner, "images": clip.images, "texts": clip.texts}

    def _ready(self, who: str, stage: str, items: Sequence[str]) -> Callable[[], object]:
        """The work, with its model loaded."""
        torch.set_num_threads(self.threads)
        if who != "b2t":
            return partial(self.stages[who][stage], items)
        pinned, captioning = self.models.pin(self.clip), self.settings.captioning
        if stage == "texts":
            exact = Engine(self.settings.runtime, self.threads, exact=True)
            return partial(list, load_clip(pinned).embed_texts(sorted(items), exact))
        hashes = dict(self.rows.select("path", "sha256").rows())
        files = [(path, hashes[path]) for path in items]
        if stage == "images":
            return partial(list, load_encoder(pinned).run("Embedding", files, self.engine))
        kind = "clipcap" if Path(captioning.model).is_file() else "transformers_model"
        captioner = import_module(f"b2t.models.captioners.{kind}")
        return partial(
            list,
            captioner.caption_images(
                self.models.pin(captioning.model), captioning, files, self.models, self.engine
            ),
        )

    def sample(self, stage: str, size: int, seed: int) -> list[str]:
        wordings = (self.settings.scoring.template, "a {}", "{}")
        texts = pl.Series(
            [wording.format(word) for word in built_in_vocabulary() for wording in wordings]
        )
        items = texts if stage == "texts" else self.rows["path"]
        return items.sample(min(size, len(items)), seed=seed).to_list()

    def rates(self) -> Rates:
        """Items a second: the median of rounds in which the three take turns."""
        factor = GPU_FACTOR if self.engine.device.type == "cuda" else 1
        measured: dict[str, dict[str, list[float]]] = {stage: {} for stage in SAMPLES}
        for seed in range(ROUNDS):
            for stage, size in SAMPLES.items():
                items = self.sample(stage, size * factor, seed)
                for who in ("A", "B", "b2t"):
                    own = items[::4] if who == "A" else items
                    measured[stage].setdefault(who, []).append(
                        len(own) / seconds(self._ready(who, stage, own))
                    )
        return {
            stage: {who: statistics.median(runs) for who, runs in by.items()}
            for stage, by in measured.items()
        }

    def share_of_ceiling(self, stage: str, rate: float) -> float:
        """b2t's arithmetic a second, over that of a large matrix product in the same precision."""
        dtype = torch.float32 if stage == "texts" else self.engine.dtype
        items = self.sample(stage, 64 if stage == "texts" else 2, 0)
        clip = load_clip(self.models.pin(self.clip))
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            if stage == "texts":  # b2t does less here than the stock model, so count its own.
                clip.encode_tokens(clip.tokenizer(sorted(items)), self.engine.device)
            else:
                self.stages["A"][stage](items)
        torch.set_num_threads(self.threads)
        square = torch.randn(3072, 3072, device=self.engine.device, dtype=dtype)
        ceiling = 2 * 3072**3 / min(seconds(lambda: square @ square) for _ in range(5))
        return counter.get_total_flops() / len(items) * rate / ceiling

    def leaders_of_b(self) -> dict[str, list[str]]:
        """Only the errors' captions decide the keywords, so the others are left out here."""
        torch.set_num_threads(self.threads)
        stages, leaders = self.stages["B"], {}
        for (label,), rows in self.rows.group_by("label", maintain_order=True):
            wrong = rows.select(WRONG).to_series().to_numpy()
            if 0 < wrong.sum() < len(wrong):
                words = extract_keywords(
                    stages["captions"](rows.filter(WRONG)["path"].to_list()), self.settings.keywords
                )
                texts = stages["texts"](
                    [self.settings.scoring.template.format(word) for word in words]
                )
                similarity = stages["images"](rows["path"].to_list()) @ texts.T
                scores = similarity[wrong].mean(axis=0) - similarity[~wrong].mean(axis=0)
                leaders[label] = [words[number] for number in (-scores).argsort()[:5]]
        return leaders


def audits(contest: Contest, rates: Rates, images: Path, scratch: Path) -> None:
    rows, shared = contest.rows, {"captioning": {"model": contest.settings.captioning.model}}
    table = rows.select("image", "label", "prediction")
    table.write_csv(file := scratch / "first.csv")
    # A tenth of the errors are mended, so every caption is in the store.
    mended = pl.when(pl.int_range(pl.len()) % 10 == 0).then("label").otherwise("prediction")
    table.with_columns(prediction=mended).write_csv(scratch / "second.csv")
    dataset = {
        "images": {"layout": "table", "root": str(images), "table": str(file)},
        "classifier": "first",
    }
    workflow = {"datasets": {"set": dataset}, "classifiers": {"first": {"predictions": str(file)}}}
    for folder, config in (("audit", shared), ("quick", shared), ("snakemake", shared | workflow)):
        (scratch / folder).mkdir()
        (scratch / folder / "b2t.yaml").write_text(yaml.safe_dump(config))
    audit = ("audit", images, "--out", ".", "--predictions")
    texts = contest.settings.keywords.top * rows["label"].n_unique()
    work = {"captions": rows.height, "images": rows.height, "texts": texts}
    totals = {
        who: start + sum(count / rates[stage][who] for stage, count in work.items())
        for who, start in contest.start_up.items()
    }
    print(f"\nAn audit of {rows.height} images, {rows.filter(WRONG).height} of them wrong")
    for who, total in totals.items():
        print(
            f"{who:<34}{total:8.1f} s  scaled from its rates, with {contest.start_up[who]:.0f} s "
            "of start-up"
        )
    for title, folder, arguments in (
        ("b2t audit, cold", "audit", (*audit, file)),
        ("b2t audit, new predictions", "audit", (*audit, scratch / "second.csv")),
        ("snakemake, cold", "snakemake", ("run", "results/set/report.html")),
        ("b2t audit --quick, cold", "quick", (*audit, file, "--quick")),
    ):
        time, memory = run_b2t(*arguments, cwd=scratch / folder)
        print(
            f"{title:<34}{time:8.1f} s  {totals['A'] / time:5.1f}x A  {totals['B'] / time:5.1f}x "
            f"B  {memory:.1f} GB"
        )
    ours = pl.read_parquet(scratch / "audit/results/audit/first/keywords.parquet").filter(
        pl.col("sources").list.contains("caption")
    )
    print("\nLeading caption keywords")
    for label, words in contest.leaders_of_b().items():
        print(
            f"{label}\n  B    {words}\n  b2t  "
            f"{ours.filter(label=label)['keyword'].head(5).to_list()}"
        )
    for folder in ("audit", "quick"):
        findings = pl.read_parquet(scratch / folder / "results/audit/first/findings.parquet")
        print(f"Findings ({folder}): {findings.select('label', 'keyword').rows()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--captioner", type=Path, help="a ClipCap checkpoint")
    parser.add_argument("--stages-only", action="store_true")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    images = arguments.images.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        captioning = {"model": str(arguments.captioner.absolute())} if arguments.captioner else {}
        settings = load_settings(
            DEFAULTS, {"runtime": {"store": scratch}, "captioning": captioning}
        )
        contest = Contest(with_hashes(read_predictions(arguments.predictions, images)), settings)
        rates = contest.rates()
        print(
            f"Items a second on {contest.engine.device} in {contest.engine.precision}, "
            f"{contest.threads} threads, from samples"
        )
        for stage, rate in rates.items():
            ratios = "  ".join(f"{rate['b2t'] / rate[who]:4.1f}x {who}" for who in "AB")
            figures = "  ".join(f"{who} {value:7.2f}" for who, value in rate.items())
            print(
                f"{stage:<9} {figures}  {ratios}  "
                f"{contest.share_of_ceiling(stage, rate['b2t']):.0%} of the ceiling",
                flush=True,
            )
        if not arguments.stages_only:
            audits(contest, rates, images, Path(scratch))


if __name__ == "__main__":
    main()
