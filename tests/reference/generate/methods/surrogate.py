"""LIME, from the lime library: on the engine's own samples, and in the limit of many samples."""

from typing import Any

import numpy as np
from lime.lime_base import LimeBase
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer
from lime.lime_text import LimeTextExplainer
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances

from .. import engine
from ..cases import Case, Json, close, equal, sampled, within
from ..subjects.subject import Subject
from ..subjects.table import Table, is_category
from ..subjects.text import Text

SELECTIONS = {
    "forward": "forward_selection",
    "highest-weight": "highest_weights",
    "lasso": "lasso_path",
}
FIT = "workings.surrogate"
AUDITED_SAMPLES = 120
MORE_SAMPLES = 25


def tabular(table: Table, settings: Json) -> LimeTabularExplainer:
    bins = settings["discretise"]
    return LimeTabularExplainer(
        table.background_rows,
        categorical_features=[i for i, field in enumerate(table.fields) if is_category(field)],
        kernel_width=settings.get("kernel_width"),
        discretize_continuous=bins != "none",
        discretizer=bins,
    )


def kernel(subject: Subject, terms: np.ndarray, settings: Json) -> tuple[LimeBase, np.ndarray]:
    """The library's fitter for this kind of input, and each sample's distance from the case."""
    if isinstance(subject, Table):
        return tabular(subject, settings).base, pairwise_distances(terms, terms[:1])[:, 0]
    width = {key: value for key, value in settings.items() if key == "kernel_width"}
    distances = pairwise_distances(terms, terms[:1], metric="cosine")[:, 0]
    if isinstance(subject, Text):
        return LimeTextExplainer(**width).base, 100 * distances
    return LimeImageExplainer(**width).base, distances


def fitted(subject: Subject, terms: np.ndarray, scores: np.ndarray, settings: Json) -> Json:
    fitter, distances = kernel(subject, terms, settings)
    intercept, pairs, fit, _ = fitter.explain_instance_with_data(
        terms,
        scores[:, None],
        distances,
        label=0,
        num_features=settings.get("features"),
        feature_selection=SELECTIONS[settings["selection"]] if "features" in settings else "none",
        model_regressor=Ridge(alpha=settings.get("ridge", 0)),
    )
    coefficients = np.array([dict(pairs).get(part, 0) for part in range(subject.part_count)])
    weights = fitter.kernel_fn(distances)
    return {"intercept": intercept, "coefficients": coefficients, "fit": fit, "weights": weights}


def mask_scores(subject: Subject, kept: np.ndarray, settings: Json) -> np.ndarray:
    if isinstance(subject, Text):
        words = np.array(subject.names)
        return subject.text_scores([" ".join(words[row > 0.5]) for row in kept])
    return subject.coalition_scores(kept, settings)


def audited(subject: Subject, **settings: Any) -> Case:
    request = subject.request("lime", settings | {"audit": True}, AUDITED_SAMPLES)
    samples = engine.result(subject.model, request, subject.files)["workings"]["surrogate"][
        "samples"
    ]
    terms = np.array([sample["terms"] for sample in samples])
    if isinstance(subject, Table):
        # A term does not say which value was drawn; `in_the_limit` covers these scores.
        scores = np.array([sample["score"] for sample in samples])
    else:
        scores = mask_scores(subject, terms, settings)
    fit = fitted(subject, terms, scores, settings)
    coefficients, weights = fit["coefficients"], fit["weights"]
    return subject.case(
        request,
        "lime, on the engine's samples",
        subject.close(coefficients * terms[0]),
        close(f"{FIT}.coefficients.*", coefficients),
        close(f"{FIT}.intercept", fit["intercept"]),
        close(f"{FIT}.fit", fit["fit"]),
        close(f"{FIT}.effective_samples", weights.sum() ** 2 / (weights**2).sum()),
        close(f"{FIT}.samples.*.weight", weights),
        within(f"{FIT}.samples.*.score", scores),
        close(f"{FIT}.samples.*.predicted", fit["intercept"] + terms @ coefficients),
        equal(f"{FIT}.samples.#", len(samples)),
    )


def table_samples(table: Table, count: int, settings: Json) -> tuple[np.ndarray, np.ndarray]:
    """Each field drawn from the background, in the terms of the library's bins or scaler."""
    explainer, background = tabular(table, settings), table.background_rows
    draws = np.random.default_rng(0).integers(len(background), size=(count, table.part_count))
    rows = np.vstack([table.row, np.take_along_axis(background, draws, axis=0)])
    binned = explainer.discretizer.discretize(rows) if explainer.discretizer else rows
    terms = (rows - explainer.scaler.mean_) / explainer.scaler.scale_
    flags = explainer.categorical_features
    terms[:, flags] = (binned == binned[0])[:, flags]
    return terms, table.predict(rows)


def mask_samples(subject: Subject, count: int, settings: Json) -> tuple[np.ndarray, np.ndarray]:
    """The library's draws: for text a uniform number of words goes, for images each region may."""
    random, parts = np.random.default_rng(0), subject.part_count
    if isinstance(subject, Text):
        ranks = random.random((count, parts)).argsort(axis=1)
        kept = ranks >= random.integers(1, parts + 1, (count, 1))
    else:
        kept = random.integers(0, 2, (count, parts))
    terms = np.vstack([np.ones(parts), kept])
    distinct, inverse = np.unique(terms, axis=0, return_inverse=True)
    return terms, mask_scores(subject, distinct, settings)[inverse]


def in_the_limit(subject: Subject, samples: int, **settings: Any) -> Case:
    count = MORE_SAMPLES * samples
    if isinstance(subject, Table):
        terms, scores = table_samples(subject, count, settings)
    else:
        terms, scores = mask_samples(subject, count, settings)
    coefficients = fitted(subject, terms, scores, settings)["coefficients"]
    return subject.case(
        subject.request("lime", settings, samples),
        f"lime, on {count} samples of its own",
        subject.sampled(coefficients * terms[0]),
        sampled(f"{FIT}.coefficients.*", f"{FIT}.coefficient_errors.*", coefficients),
    )
