"""The paper's figures as PNG files."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from b2t.artifacts import atomic

MOST_PANELS = 6
COLOURS = {
    "erm_confidence": "#8a8f98",
    "domino": "#d99a2b",
    "failure_directions": "#2f6f8f",
    "b2t": "#b93a26",
}


def draw_roc_curves(curves: pl.DataFrame, path: Path) -> None:
    """Figure 5: one panel per class."""
    panels = curves.partition_by("label")[:MOST_PANELS]
    figure = Figure(figsize=(4.2 * len(panels), 4.2), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for method, auroc, rates in panel.select(
            "method", "auroc", "true_positive_rates"
        ).iter_rows():
            axes.plot(
                np.linspace(0, 1, len(rates)),
                rates,
                color=COLOURS[method],
                label=f"{method} ({auroc:.3f})",
            )
        axes.set_title(f"Minority of {panel['label'][0]}", parse_math=False)
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.legend(title="AUROC", loc="lower right")
    with atomic(path) as temporary:
        figure.savefig(temporary, format="png", dpi=150)
