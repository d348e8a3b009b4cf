"""DeepLIFT and DeepSHAP, from Captum wherever it has the rules."""

from typing import Any

import numpy as np
import torch
from captum.attr import DeepLift
from captum.attr._core.deep_lift import SUPPORTED_NON_LINEAR, nonlinear
from torch import Tensor, nn

from ..cases import Case, Json, at_least, stored, within
from ..networks import Times
from ..subjects.subject import Subject
from ..subjects.text import Text
from . import multipliers
from .gradients import gradients, integrated, leaf

# Captum would pass the plain gradient through GELU.
SUPPORTED_NON_LINEAR[nn.GELU] = nonlinear
ADDS_UP = within("residual", 0)


def captum_applies(subject: Subject, rule: str) -> bool:
    """Captum's max-pool rule drops credit where windows overlap."""
    pools = [module for module in subject.network.modules() if isinstance(module, nn.MaxPool2d)]
    overlapping = any(pool.kernel_size > pool.stride for pool in pools)
    softmax = subject.score.scale == "probability" and not subject.score.binary
    return rule == "rescale" and not (isinstance(subject, Text) or overlapping or softmax)


def contributions(subject: Subject, points: Tensor, baselines: Tensor, rule: str) -> Tensor:
    points, baselines = torch.broadcast_tensors(points, baselines)
    values = multipliers.contributions(subject, points, baselines, rule)
    if not captum_applies(subject, rule):
        return values
    # Captum loses credit when a max-pool reads the very tensor that a ReLU wrote.
    spaced = [module for layer in subject.network for module in (layer, Times(1))]
    from_captum = DeepLift(nn.Sequential(*spaced, subject.score)).attribute(
        leaf(points), baselines, target=0
    )
    # Where both apply, Captum vouches for the rules written out in multipliers.py.
    torch.testing.assert_close(values, from_captum, rtol=0, atol=1e-6)
    return from_captum


def rule_case(subject: Subject, request: Json, references: Tensor) -> Case:
    rule = request["settings"].get("rule", "rescale")
    values = subject.per_part(contributions(subject, subject.point, references, rule))
    source = "Captum DeepLift" if captum_applies(subject, rule) else "PyTorch, from the paper"
    check = subject.close(values, subject.gradient_tolerance)
    return subject.case(request, source, check, subject.compared_with(references), ADDS_UP)


def deeplift(subject: Subject, **settings: Any) -> Case:
    baseline = subject.baseline(settings, subject.path_baseline)
    return rule_case(subject, subject.request("deeplift", settings), baseline)


def deep_shap(subject: Subject, **settings: Any) -> Case:
    return rule_case(subject, subject.request("deep-shap", settings), subject.background)


def adds_up(subject: Subject) -> Case:
    baseline = subject.compared_with(subject.baselines[subject.path_baseline])
    residual = within("residual", 0, scale=baseline["scale"])
    return subject.case(subject.request("deeplift", {}), "completeness", baseline, residual)


def near_baseline(subject: Subject, **settings: Any) -> Case:
    """Multipliers tend to gradients, which is also where f32 differences lose their digits."""
    baseline = subject.baseline(settings, subject.path_baseline)
    slopes = gradients(subject, (subject.point + baseline) / 2)
    check = subject.close(subject.per_part(slopes * (subject.point - baseline)))
    return subject.case(subject.request("deeplift", settings), "the gradient, from Captum", check)


def follows_ig(texts: list[Text], steps: int, least: float) -> Case:
    """A softmax rule can add up and still be nonsense. Such a rule does not correlate with IG."""
    paths = [t.per_part(integrated(t, t.point, t.baselines["mask"], steps)) for t in texts]
    expected = [stored(np.asarray(values)) for values in paths]
    return Case(
        {"command": "explain", "method": "deeplift"},
        f"Captum IntegratedGradients, {steps} steps",
        [at_least("correlated", "*.parts.*.attribution", expected, least)],
        inputs=[{"text": text.text} for text in texts],
    )
