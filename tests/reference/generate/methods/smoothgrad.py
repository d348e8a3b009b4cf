"""SmoothGrad, from Captum's NoiseTunnel with many more copies than the engine is given."""

from typing import Any

import torch
from captum.attr import Attribution, NoiseTunnel
from torch import Tensor

from ..cases import Case, Json
from ..subjects.subject import Subject
from .deeplift import contributions
from .gradients import gradients, inputs_times_gradients, integrated

# This leaves the reference's own error at a quarter of the engine's.
MORE_COPIES = 16
STEPS = 16


class OfNoise(Attribution):
    """The base method as a function of the noise: NoiseTunnel has one sigma for all inputs."""

    def __init__(self, subject: Subject, settings: Json) -> None:
        super().__init__(subject.function)
        self.subject, self.settings = subject, settings

    def attribute(self, noise: Tensor) -> Tensor:
        subject, base = self.subject, self.settings.get("base", "gradient")
        points = subject.point + noise * subject.spread
        if base == "gradient":
            return subject.sensitivity(gradients(subject, points))
        if base == "input-x-gradient":
            return inputs_times_gradients(subject, points)
        if base in ("ig", "deeplift"):
            references = subject.baseline(self.settings, subject.path_baseline)
        else:
            references = subject.background[torch.randint(len(subject.background), (len(points),))]
        if base in ("deeplift", "deep-shap"):
            return contributions(subject, points, references, "rescale")
        return integrated(subject, points, references, STEPS)

    # NoiseTunnel calls the function that Captum's logging decorator would wrap.
    attribute.__wrapped__ = attribute  # type: ignore[attr-defined]


def smoothgrad(subject: Subject, samples: int, **settings: Any) -> Case:
    torch.manual_seed(0)
    values = NoiseTunnel(OfNoise(subject, settings)).attribute(
        torch.zeros_like(subject.point),
        nt_samples=MORE_COPIES * samples,
        nt_samples_batch_size=samples,
        stdevs=settings.get("noise", 0.15),
    )
    request = subject.request("smoothgrad", settings, samples)
    return subject.case(request, "Captum NoiseTunnel", subject.sampled(subject.per_part(values)))
