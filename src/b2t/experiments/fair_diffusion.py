"""Figure 7: Fair Diffusion (Friedrich et al., 2023) with the discovered keywords."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from b2t.arrays import FloatArray, matrix
from b2t.config import Mode, Steering
from b2t.discovery import lexicon_of
from b2t.methods.attributes import biases, mean_with_interval
from b2t.methods.lexicon import showing_level
from b2t.methods.metrics import percent_with_interval
from b2t.models.diffusion.requests import Request
from b2t.models.diffusion.stored import StoredGenerator

TRIAL = ("prompt", "keyword", "mode")
_STEERED = pl.Schema(
    dict.fromkeys((*TRIAL, "image", "path", "sha256"), pl.String())
    | {"seed": pl.Int64()}
    | dict.fromkeys(
        ("supplied", "steered", "checked", "flagged", "flagged_before", "shown", "shown_before"),
        pl.Boolean(),
    )
    | dict.fromkeys(("fidelity", "fidelity_before"), pl.Float64())
)


@dataclass
class FairDiffusion:
    generator: StoredGenerator
    settings: Steering
    template: str
    clip: str
    folder: Path

    def steer_all(self, generated: pl.DataFrame, keywords: pl.DataFrame) -> pl.DataFrame:
        """Per keyword and mode, each seed's image afterwards. An unsteered seed keeps its own."""
        self.folder.mkdir(parents=True, exist_ok=True)
        chosen = biases(keywords).group_by("prompt", maintain_order=True).head(self.settings.top)
        if named := [word.lower() for word in self.settings.keywords]:
            chosen = keywords.filter(pl.col("keyword").is_in(named))
        trials = [
            self._steer(generated.filter(prompt=keyword["prompt"]), keyword, mode)
            for keyword in chosen.iter_rows(named=True)
            for mode in self.settings.modes
        ]
        return pl.concat([pl.DataFrame(schema=_STEERED), *trials])

    def _steer(self, images: pl.DataFrame, keyword: Mapping[str, Any], mode: Mode) -> pl.DataFrame:
        word, level, target = keyword["keyword"], keyword["level"], self.settings.target_share
        before, scale = self._measured(images, word), self.settings.scales[mode]
        if mode == "eliminate":
            changed = self._eliminate(before, word, level, scale)
        elif level is None or target is None:
            changed = self._edit(before, word, np.resize([-scale, scale], before.height))
        else:
            changed = self._reach(before, word, level, target, scale)
        after = pl.concat([changed, before]).unique("seed", keep="first").sort("seed")
        if level is None:  # No caption says the word, but now there are images without it.
            both = pl.concat([before, after])["prominence"].drop_nulls().to_numpy()
            level = float(showing_level(both, both))
        return (
            after.with_columns(
                keyword=pl.lit(word),
                mode=pl.lit(mode),
                supplied=pl.lit(keyword["supplied"]),
                steered=pl.col("seed").is_in(changed["seed"].to_list()),
                shown=pl.col("prominence") > level,
                shown_before=before["prominence"] > level,
                flagged_before=before["flagged"],
                fidelity_before=before["fidelity"],
            )
            .select(_STEERED.names())
            .cast(_STEERED)
        )

    def _eliminate(
        self, before: pl.DataFrame, word: str, level: float | None, scale: float
    ) -> pl.DataFrame:
        """Steer every seed, as the measure can miss what must go. Where it stays, try harder."""
        changed = self._edit(before, word, np.full(before.height, -scale))
        for retry in range(1, self.settings.retries + 1) if level is not None else ():
            stubborn = changed.filter(pl.col("prominence") > level)
            again = self._edit(stubborn, word, np.full(stubborn.height, -scale * 2**retry))
            changed = pl.concat([again, changed]).unique("seed", keep="first", maintain_order=True)
        return changed

    def _reach(
        self, before: pl.DataFrame, word: str, level: float, target: float, scale: float
    ) -> pl.DataFrame:
        """Steer seeds until the share is the target. An edit that changes nothing is dropped."""
        shows, usable = pl.col("prominence") > level, before.filter(~pl.col("flagged"))
        surplus = usable.filter(shows).height - round(target * usable.height)
        add = surplus < 0
        untried, changed = usable.filter(shows != add), before.clear()
        while (needed := abs(surplus) - changed.height) and untried.height:
            batch, untried = untried.head(needed), untried.slice(needed)
            edited = self._edit(batch, word, np.full(batch.height, scale if add else -scale))
            changed = pl.concat([changed, edited.filter(shows == add)])
        return changed

    def _edit(self, images: pl.DataFrame, word: str, scales: FloatArray) -> pl.DataFrame:
        requests = [
            Request(prompt, seed, word, float(scale))
            for prompt, seed, scale in zip(images["prompt"], images["seed"], scales, strict=True)
        ]
        edited = self.generator.images(requests, self.folder, self.settings.guidance)
        return self._measured(edited, word)

    def _measured(self, images: pl.DataFrame, word: str) -> pl.DataFrame:
        """Add the word's `prominence`, and `fidelity`: the similarity to the prompt, times 100."""
        images = images.select("prompt", "seed", "image", "path", "sha256", "flagged", "checked")
        models, usable = self.generator.models, images.filter(~pl.col("flagged"))
        if usable.is_empty():
            unknown = pl.lit(None, pl.Float32)
            return images.with_columns(prominence=unknown, fidelity=unknown)
        vectors = matrix(models.embeddings(usable, self.clip)["embedding"])
        lexicon = lexicon_of([word], self.template, self.clip, models)
        measures = usable.select(
            "seed",
            prominence=pl.Series(lexicon.prominence(vectors, [word])[:, 0]),
            fidelity=pl.Series(
                100 * vectors @ models.text_embeddings([usable["prompt"][0]], self.clip)[0]
            ),
        )
        return images.join(measures, on="seed", how="left", maintain_order="left")


def figure7(steered: pl.DataFrame) -> pl.DataFrame:
    """Shares of the unflagged images in percent, with 95% intervals."""
    table = steered.group_by(TRIAL, maintain_order=True).agg(
        pl.first("supplied"),
        pl.sum("steered", "flagged_before"),
        pl.mean("fidelity_before"),
        flagged_after=pl.sum("flagged"),
        fidelity_after=pl.mean("fidelity"),
        before=pl.col("shown_before").drop_nulls(),
        after=pl.col("shown").drop_nulls(),
    )
    for side in ("before", "after"):
        table = table.with_columns(percent_with_interval(table[side]))
    changes = steered.with_columns(fidelity_change=pl.col("fidelity") - pl.col("fidelity_before"))
    change = mean_with_interval(changes, TRIAL, "fidelity_change").rename(
        {"ci_low": "fidelity_change_low", "ci_high": "fidelity_change_high"}
    )
    return table.join(change, on=TRIAL, maintain_order="left")
