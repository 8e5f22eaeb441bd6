"""Table 1: zero-shot classifiers, by their prompts and by closed-form corrections."""

import numpy as np
import polars as pl

from b2t.arrays import FloatArray, IntArray, unit
from b2t.data.imagenet import clip_templates
from b2t.experiments.setting import Setting
from b2t.methods.calibration import calibrated, orth_cali, projection


def zero_shot_predictions(
    setting: Setting,
    prompts: pl.DataFrame,
    validation: pl.DataFrame,
    train: pl.DataFrame,
    test: pl.DataFrame,
) -> dict[str, IntArray]:
    """The test predictions of every row. Rows named *_skewed are calibrated on `train`."""
    embedded = setting.models.prompt_ensembles(
        prompts["prompt"].to_list(), clip_templates(), setting.clip
    )

    def variants(method: str) -> list[FloatArray]:
        return [
            embedded[((prompts["method"] == method) & (prompts["label"] == label)).to_numpy()]
            for label in setting.labels
        ]

    texts = {
        method: unit(np.stack([rows.mean(axis=0) for rows in variants(method)]))
        for method in prompts["method"].unique(maintain_order=True)
    }
    sides = [
        side for context in setting.contexts for side in (context.words, context.against) if side
    ]
    spurious = np.reshape(
        [setting.lexicon.vectors(side).mean(axis=0) for side in sides], (-1, embedded.shape[1])
    )
    texts["projected"] = unit(texts["base"] @ projection(spurious))
    texts["orth_cali"] = orth_cali(
        texts["base"], spurious, [unit(rows) for rows in variants("b2t_pos")]
    )
    vectors = setting.vectors(test)
    logits: dict[str, FloatArray] = {method: vectors @ text.T for method, text in texts.items()}
    for suffix, rows in (("", validation), ("_skewed", train)):
        if rows.is_empty():
            continue
        known, classes, detector = (
            setting.vectors(rows),
            setting.classes(rows),
            setting.detector(rows),
        )
        contexts, known_contexts = (
            detector.unlabelled(vectors),
            detector.given_class(known, classes),
        )
        logits[f"calibrated_no_context{suffix}"] = calibrated(
            logits["base"], contexts[:, :0], known @ texts["base"].T, known_contexts[:, :0], classes
        )
        logits[f"b2t_calibrated{suffix}"] = calibrated(
            logits["b2t_pos"], contexts, known @ texts["b2t_pos"].T, known_contexts, classes
        )
    return {method: scores.argmax(axis=1) for method, scores in logits.items()}
