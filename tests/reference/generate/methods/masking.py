"""Occlusion from Captum, RISE in closed form, and SLIC beside scikit-image's."""

import itertools
import math
from typing import Any

import numpy as np
from captum.attr import FeatureAblation, Occlusion
from skimage.segmentation import slic
from sklearn.metrics.cluster import contingency_matrix
from torch import Tensor

from .. import engine
from ..cases import Case, at_least, close, sampled, within
from ..subjects.image import grid_cells, in_grid, in_regions
from ..subjects.subject import Subject
from .gradients import gradients


def ablated(subject: Subject, baseline: Tensor) -> np.ndarray:
    ablation = FeatureAblation(subject.function)
    drops = ablation.attribute(subject.point, baseline, target=0, feature_mask=subject.owners + 1)
    # Captum writes a part's value on each of its elements.
    return subject.per_part(drops) / subject.per_part(drops.new_ones(drops.shape))


def occlusion_of_parts(subject: Subject, **settings: Any) -> Case:
    values = ablated(subject, subject.baseline(settings, subject.hiding_baseline))
    request = subject.request("occlusion", settings)
    return subject.case(request, "Captum FeatureAblation", subject.close(values))


def occlusion_of_patches(image: Subject, patch: int, stride: int, **settings: Any) -> Case:
    drops = Occlusion(image.function).attribute(
        image.point,
        sliding_window_shapes=(3, patch, patch),
        strides=(3, stride, stride),
        baselines=image.stand_ins(settings),
        target=0,
    )
    request = image.request("occlusion", {"patch": patch, "stride": stride} | settings)
    return image.case(request, "Captum Occlusion", image.close(drops[0, 0].flatten().numpy()))


def overlap(size: int, cells: int, masks: str) -> np.ndarray:
    """Along one axis, the covariance of two pixels of a mask over that of one random cell."""
    pixels = np.arange(size)
    if masks == "blocks":
        cell = pixels * cells // size
        return (cell[:, None] == cell).astype(float)
    spacing = math.ceil(size / cells)
    positions = (pixels + np.arange(spacing)[:, None]) / spacing
    weights = np.clip(1 - np.abs(positions[:, :, None] - np.arange(cells + 2)), 0, None)
    return (weights @ weights.transpose(0, 2, 1)).mean(axis=0)


def rise_on_linear_model(image: Subject, samples: int, **settings: Any) -> Case:
    """With f = f(baseline) + sum(c M), E[f M] / E[M] needs only the masks' covariance."""
    image = image.asking(scale="logit")
    keep, shape = settings.get("keep", 0.5), (settings.get("cells", 7), settings.get("masks", ""))
    baseline = image.stand_ins(settings)
    gains = (gradients(image, image.point) * (image.point - baseline))[0].sum(dim=0).numpy()
    down, across = (overlap(size, *shape) for size in gains.shape)
    mean = image.scores(baseline)[0] + keep * gains.sum()
    values = mean + (1 - keep) * down @ gains @ across
    check = sampled("map.values.*", "map.errors.*", values.flatten(), neutral=mean)
    return image.case(image.request("rise", settings, samples), "closed form", check)


def rise_on_every_mask(image: Subject, samples: int) -> Case:
    """Nine blocks have only 512 masks. The request leaves the scale to RISE's default."""
    likely = image.asking(scale="probability")
    grid = in_grid(likely, 3)
    kept = np.array(list(itertools.product([0, 1], repeat=9)))
    scores = grid.coalition_scores(kept, {})
    values = (scores @ kept / kept.sum(axis=0))[grid.owners[0, 0].flatten()]
    check = sampled("map.values.*", "map.errors.*", values, neutral=scores.mean())
    request = image.request("rise", {"masks": "blocks", "cells": 3}, samples)
    return likely.case(request, "PyTorch, on every mask", check)


def purity(segments: np.ndarray, truth: np.ndarray) -> float:
    return contingency_matrix(truth.ravel(), segments.ravel()).max(axis=0).sum() / truth.size


def superpixels(image: Subject, truth: np.ndarray, regions: int) -> Case:
    """SLIC has no single right answer, but it must follow borders as scikit-image's does."""
    theirs = slic(image.point[0].permute(1, 2, 0).numpy(), regions)
    least = purity(theirs, truth) - 0.02
    height, width = truth.shape
    assert purity(grid_cells(height, width, round(regions**0.5)), truth) < least - 0.05
    return image.case(
        image.request("lime", {"segmentation": "slic", "regions": regions}, 2 * regions),
        "scikit-image slic",
        at_least("pure", "segments", truth.ravel().tolist(), least),
        close("parts.#", len(np.unique(theirs)), tolerance=0.3),
        within("segments.#", truth.size, tolerance=0.5),
    )


def in_superpixels(image: Subject, regions: int) -> Subject:
    request = image.request("lime", {"segmentation": "slic", "regions": regions}, 64)
    segments = engine.result(image.model, request, image.files)["segments"]
    return in_regions(image, np.array(segments), **request["settings"])
