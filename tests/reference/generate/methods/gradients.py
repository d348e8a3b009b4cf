"""Gradients and their integrals along a path, from Captum."""

from typing import Any

import torch
from captum.attr import InputXGradient, IntegratedGradients, Saliency
from torch import Tensor

from ..cases import Case, Json, within
from ..subjects.subject import Subject

RULES = {"gauss-legendre": "gausslegendre", "right-riemann": "riemann_right"}
CONVERGED_STEPS = 1024


def leaf(points: Tensor) -> Tensor:
    return points.clone().requires_grad_()


def gradients(subject: Subject, points: Tensor) -> Tensor:
    return Saliency(subject.function).attribute(leaf(points), target=0, abs=False)


def inputs_times_gradients(subject: Subject, points: Tensor) -> Tensor:
    return InputXGradient(subject.function).attribute(leaf(points), target=0)


def integrated(
    subject: Subject, points: Tensor, baselines: Tensor, steps: int, rule: str = "gauss-legendre"
) -> Tensor:
    points, baselines = torch.broadcast_tensors(points, baselines)
    batch = max(len(points), subject.batch_size)
    return IntegratedGradients(subject.function).attribute(
        points, baselines, 0, n_steps=steps, method=RULES[rule], internal_batch_size=batch
    )


def gradient(subject: Subject) -> Case:
    values = subject.per_part(subject.sensitivity(gradients(subject, subject.point)))
    check = subject.close(values, subject.gradient_tolerance)
    return subject.case(subject.request("gradient", {}), "Captum Saliency", check)


def input_x_gradient(subject: Subject) -> Case:
    values = subject.per_part(inputs_times_gradients(subject, subject.point))
    check = subject.close(values, subject.gradient_tolerance)
    return subject.case(subject.request("input-x-gradient", {}), "Captum InputXGradient", check)


def path_case(subject: Subject, request: Json, references: Tensor, converged: int) -> Case:
    """With a budget, that very quadrature rule. Without one, the integral itself."""
    steps = request.get("samples", converged)
    rule = request["settings"].get("rule", "gauss-legendre")
    values = subject.per_part(integrated(subject, subject.point, references, steps, rule))
    change = subject.scores(subject.point)[0] - subject.scores(references).mean()
    if "samples" in request:
        largest = max(abs(change), *abs(values))
        residual = within("residual", change - values.sum(), subject.gradient_tolerance, largest)
    else:
        residual = within("residual", 0, max(0.005 * abs(change), 0.002))
    checks = [subject.close(values, subject.gradient_tolerance), subject.compared_with(references)]
    return subject.case(request, f"Captum IntegratedGradients, {steps} steps", *checks, residual)


def ig(
    subject: Subject, steps: int | None, converged: int = CONVERGED_STEPS, **settings: Any
) -> Case:
    baseline = subject.baseline(settings, subject.path_baseline)
    return path_case(subject, subject.request("ig", settings, steps), baseline, converged)


def expected_ig(subject: Subject, steps: int | None, **settings: Any) -> Case:
    request = subject.request("expected-ig", settings, steps)
    return path_case(subject, request, subject.background, CONVERGED_STEPS)


def gradient_shap(subject: Subject, samples: int) -> Case:
    limit = integrated(subject, subject.point, subject.background, CONVERGED_STEPS)
    return subject.case(
        subject.request("gradient-shap", {}, samples),
        "Captum IntegratedGradients, averaged over the background",
        subject.sampled(subject.per_part(limit)),
        subject.compared_with(subject.background),
    )
