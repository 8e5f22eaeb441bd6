"""Table 6 and Figure 5: how well each method finds the true minority groups."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import expit, softmax

from b2t.arrays import BoolArray, FloatArray, unit, vectors_of
from b2t.config import Published
from b2t.data.imagenet import clip_templates
from b2t.errors import B2TError
from b2t.experiments.setting import Setting
from b2t.methods import slices
from b2t.methods.contexts import context_names
from b2t.methods.heads import fit_head
from b2t.methods.minorities import f1_table, guessed_minority, in_minority, roc_table


def group_inference(
    setting: Setting,
    train: pl.DataFrame,
    inferred: pl.DataFrame,
    features: pl.DataFrame,
    paper: Published,
    inverse_penalty: float,
    seed: int,
) -> pl.DataFrame:
    """Minority membership on the training split. `features` are the ERM classifier's."""
    truth = _true_minority(train, train)
    erm, classes = vectors_of(train, features), setting.classes(train)
    guesses = {
        "erm_errors": slices.erm_errors(erm, classes, inverse_penalty, seed),
        "george": slices.george(erm, classes, seed),
    }
    prompts = {
        "group_names": {name: [name] for name in train["group"].drop_nulls().unique().sort()}
    }
    if paper.groups:
        prompts["b2t_paper"] = _published_prompts(paper)
    for method, by_group in prompts.items():
        nearest = _similarities(setting, train, by_group).argmax(axis=1)
        guesses[method] = guessed_minority(train, pl.Series(nearest))
    guesses["b2t"] = guessed_minority(
        train, train.join(inferred, on="image", maintain_order="left")["context"]
    )
    return f1_table(truth, guesses)


def minority_curves(
    setting: Setting,
    train: pl.DataFrame,
    validation: pl.DataFrame,
    test: pl.DataFrame,
    features: pl.DataFrame,
    inverse_penalty: float,
    seed: int,
) -> pl.DataFrame:
    """ROC curves on the test split, for each class that has a minority."""
    truth = _true_minority(test, train)
    head = fit_head(vectors_of(train, features), setting.classes(train), inverse_penalty)
    known_wrong = head.predict(vectors_of(validation, features)) != setting.classes(validation)
    chances = softmax(head.logits(vectors_of(test, features)).astype(np.float64), axis=1)
    known, vectors = setting.vectors(validation), setting.vectors(test)
    ours = _minority_chance(setting, train, test)
    curves = []
    for number, label in enumerate(setting.labels):
        rows, fit = (setting.classes(split) == number for split in (test, validation))
        if len(set(truth[rows])) < 2:
            continue
        scores = {"erm_confidence": np.delete(chances[rows], number, axis=1).sum(axis=1)}
        if len(set(known_wrong[fit])) == 2:
            wrong = chances[rows].argmax(axis=1) != number
            scores["domino"] = slices.domino(
                known[fit], known_wrong[fit], vectors[rows], wrong, seed
            )
            scores["failure_directions"] = slices.failure_direction(
                known[fit], known_wrong[fit], vectors[rows]
            )
        curves.append(roc_table(label, truth[rows], scores | {"b2t": ours[rows]}))
    if not curves:
        raise B2TError("No class has both minority and majority images in the test split.")
    return pl.concat(curves)


def _true_minority(rows: pl.DataFrame, train: pl.DataFrame) -> BoolArray:
    if rows["group"].is_null().any() or train["group"].is_null().any():
        raise B2TError("Table 6 and Figure 5 compare with true groups, which the data set lacks.")
    return in_minority(rows, train)


def _minority_chance(setting: Setting, train: pl.DataFrame, test: pl.DataFrame) -> FloatArray:
    """The probability of each image's being in a context that is rare for its class."""
    detector = setting.detector(train)
    inferred = setting.groups(train, detector).rename({"context": "group"})
    evidence = detector.log_ratios(setting.vectors(test))
    chance = np.zeros(test.height)
    for sides in np.ndindex(*[2] * len(setting.contexts)):
        present = np.array(sides, dtype=bool)
        rare = in_minority(
            test.select("label", group=pl.lit(context_names(setting.contexts, present[None])[0])),
            inferred,
        )
        chance += rare * expit(np.where(present, evidence, -evidence)).prod(axis=1)
    return chance


def _published_prompts(paper: Published) -> dict[str, list[str]]:
    return {
        group: [
            template.replace("{}", word).strip()
            for template in paper.group_templates
            for word in words
        ]
        for group, words in paper.groups.items()
    }


def _similarities(
    setting: Setting, rows: pl.DataFrame, prompts: Mapping[str, list[str]]
) -> FloatArray:
    texts = [
        setting.models.prompt_ensembles(listed, clip_templates(), setting.clip).mean(axis=0)
        for listed in prompts.values()
    ]
    return setting.vectors(rows) @ unit(np.stack(texts)).T
