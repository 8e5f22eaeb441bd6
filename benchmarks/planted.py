"""Does an audit name a bias that was planted in real images?

    python benchmarks/planted.py WATERBIRDS PACS CELEBA [--held-out]

The method has seen both lists (docs/results.md), so a new unbiased figure needs new HELD_OUT cases.
"""

import argparse
import re
import tempfile
from pathlib import Path

import polars as pl
from planted_cases import DEVELOPMENT, HELD_OUT, Case, Data

from b2t.api import audit


def run(case: Case, data: Data) -> dict[str, object]:
    predictions = case.predictions(data)
    table = predictions.select("label", "prediction", image="path")
    result = audit(table, config={"captioning": {"correct_per_class": 0}})
    ours = result.findings.filter("visible")["keyword"].head(3).to_list()
    # The paper's method: caption keywords by CLIP score. It is told where the bias is.
    scored = (
        result.keywords.filter(pl.col("label") == predictions["label"].min())
        if case.one_class
        else result.pooled_keywords
    )
    paper = (
        scored.filter(pl.col("sources").list.contains("caption"), pl.col("clip_score") > 0)[
            "keyword"
        ]
        .head(3)
        .to_list()
    )
    return {
        "bias": case.name,
        "kind": case.kind,
        "b2t": any(re.search(case.named_by, word) for word in ours),
        "paper": any(re.search(case.named_by, word) for word in paper),
        "b2t's top 3": ", ".join(ours),
        "paper's top 3": ", ".join(paper),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("waterbirds", "pacs", "celeba"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Data(
            arguments.waterbirds.absolute(),
            arguments.pacs.absolute(),
            arguments.celeba.absolute(),
            Path(scratch),
        )
        results = pl.DataFrame(
            [run(case, data) for case in (HELD_OUT if arguments.held_out else DEVELOPMENT)]
        )
    print(results.write_csv(separator="|"))
    print(
        f"Named, of {results.height}: b2t {results['b2t'].sum()}, the paper's method "
        f"{results['paper'].sum()}"
    )


if __name__ == "__main__":
    main()
