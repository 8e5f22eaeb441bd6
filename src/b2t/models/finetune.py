"""Fine-tuning a whole network with ERM or Group DRO (Sagawa et al., 2020; Appendix G.1.3)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from b2t.arrays import IntArray
from b2t.config import FineTuning, Step
from b2t.data.decode import decode
from b2t.errors import B2TError
from b2t.methods.robust_head import group_accuracy
from b2t.models.blueprints import Preprocess, build_preprocess, timm_preprocessing
from b2t.models.checkpoint import Checkpoint
from b2t.models.engine import Engine
from b2t.models.hub import Pinned
from b2t.models.loading import loading
from b2t.models.networks import timm_network
from b2t.progress import Bar

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    files: Sequence[tuple[str, str]]
    labels: IntArray
    groups: IntArray


@dataclass
class Pictures(Dataset[tuple[torch.Tensor, int]]):
    files: Sequence[tuple[str, str]]
    preprocess: Preprocess

    def __getitem__(self, draw: tuple[int, int]) -> tuple[torch.Tensor, int]:
        # Each draw has its own seed, so a resumed run takes the same steps as an unbroken one.
        seed, index = draw
        torch.default_generator.manual_seed(seed)
        return self.preprocess(decode(*self.files[index])), index


def group_dro_loss(
    losses: torch.Tensor,
    groups: torch.Tensor,
    weights: torch.Tensor,
    bonus: torch.Tensor,
    step: float,
) -> torch.Tensor:
    """Scale each group's weight, in place, by exp(step x (loss + bonus)), and weigh the losses."""
    counts = torch.bincount(groups, minlength=len(weights)).clamp(min=1)
    means = torch.zeros_like(weights).index_add(0, groups, losses) / counts
    weights.copy_(torch.softmax(weights.log() + step * (means.detach() + bonus), dim=0))
    return means @ weights


class Run:
    """One training run. Its checkpoint holds all that the next step depends on."""

    def __init__(
        self,
        pinned: Pinned,
        train: Split,
        settings: FineTuning,
        step: Step,
        robust: bool,
        seed: int,
        engine: Engine,
    ) -> None:
        self.train, self.settings, self.robust, self.seed, self.engine = (
            train,
            settings,
            robust,
            seed,
            engine,
        )
        with loading(pinned.name):
            if pinned.library() != "timm":
                raise B2TError(
                    f"finetuning.backbone must be a timm model, which {pinned.name} is not."
                )
            network = timm_network(pinned)
        torch.set_num_threads(engine.threads)
        torch.manual_seed(seed)
        model: Any = network.module
        model.reset_classifier(int(train.labels.max()) + 1)
        self.model = model.to(engine.device, memory_format=torch.channels_last)
        self.optimizer = torch.optim.SGD(
            self.model.parameters(),
            step.learning_rate,
            settings.momentum,
            weight_decay=step.weight_decay,
        )
        self.scaler = torch.amp.GradScaler(
            engine.device.type, enabled=engine.dtype == torch.float16
        )
        sizes = torch.bincount(torch.tensor(train.groups)).to(engine.device)
        self.bonus = step.adjustment / sizes.sqrt()
        self.state: dict[str, Any] = {
            "epoch": 0,
            "done": 0,  # Pictures of the current epoch.
            "score": -1.0,
            "group_weights": torch.ones_like(self.bonus) / len(sizes),
        }
        side, config = settings.image_size, network.preprocessing["config"]
        self.augment = transforms.Compose(
            [
                transforms.RandomResizedCrop(side, scale=(0.7, 1.0)),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize(config["mean"], config["std"]),
            ]
        )
        self.preprocess = build_preprocess(
            timm_preprocessing(config | {"input_size": [3, side, side]})
        )

    def fit(self, validation: Split, path: Path, save_seconds: float) -> tuple[int, float]:
        """Train, or go on training, and keep the best epoch's weights. Returns it and its score."""
        parts = {"model": self.model, "optimizer": self.optimizer, "scaler": self.scaler}
        checkpoint = Checkpoint(path, parts, save_seconds)
        self.state |= checkpoint.restore(self.engine.device)
        epochs = self.settings.epochs
        for epoch in Bar(
            range(self.state["epoch"], epochs),
            desc="Training",
            initial=self.state["epoch"],
            total=epochs,
        ):
            self._epoch(epoch, checkpoint)
            correct = self.predict(validation.files) == validation.labels
            score = float(
                group_accuracy(correct, validation.groups).min() if self.robust else correct.mean()
            )
            log.info("epoch %d: validation %.4f", epoch + 1, score)
            self.state |= {"epoch": epoch + 1, "done": 0}
            if score > self.state["score"]:
                best = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}
                self.state |= {"score": score, "best_epoch": epoch + 1, "best": best}
            checkpoint.save(self.state, last=epoch + 1 == epochs)
        self.model.load_state_dict(self.state["best"])
        return self.state["best_epoch"], self.state["score"]

    def _epoch(self, epoch: int, checkpoint: Checkpoint) -> None:
        torch.manual_seed(self.seed * 1_000_003 + epoch)
        device = self.engine.device
        labels, groups = torch.tensor(self.train.labels), torch.tensor(self.train.groups)
        order = torch.randperm(len(labels))
        if self.robust:  # Every group is drawn equally often.
            order = torch.multinomial(
                1 / torch.bincount(groups)[groups], len(labels), replacement=True
            )
        self.model.train()
        draws = list(enumerate(order.tolist(), start=int(torch.randint(2**30, ()))))
        pictures = Pictures(self.train.files, self.augment)
        for pixels, rows in self._batches(pictures, draws[self.state["done"] :]):
            if len(rows) == 1:  # Batch norm cannot train on one image.
                continue
            losses = cross_entropy(self._logits(pixels), labels[rows].to(device), reduction="none")
            loss = losses.mean()
            if self.robust:
                loss = group_dro_loss(
                    losses,
                    groups[rows].to(device),
                    self.state["group_weights"],
                    self.bonus,
                    self.settings.group_step,
                )
            self.optimizer.zero_grad()
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.state["done"] += len(rows)
            checkpoint.save(self.state, last=False)

    @torch.no_grad()
    def predict(self, files: Sequence[tuple[str, str]]) -> IntArray:
        self.model.eval()
        batches = self._batches(
            Pictures(files, self.preprocess), [(0, n) for n in range(len(files))]
        )
        return (
            torch.cat([self._logits(pixels).argmax(dim=1) for pixels, _ in batches]).cpu().numpy()
        )

    def _logits(self, pixels: torch.Tensor) -> torch.Tensor:
        with self.engine.autocast():
            return self.model(
                pixels.to(self.engine.device, memory_format=torch.channels_last, non_blocking=True)
            ).float()

    def _batches(self, pictures: Pictures, draws: Sequence[tuple[int, int]]) -> DataLoader[Any]:
        on_gpu = self.engine.device.type == "cuda"
        workers = self.engine.threads if on_gpu else 0
        return DataLoader(
            pictures,
            self.settings.batch_size,
            sampler=draws,
            num_workers=workers,
            pin_memory=on_gpu,
        )
