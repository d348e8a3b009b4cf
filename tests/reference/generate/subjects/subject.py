"""What the three kinds of input have in common."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..cases import EXACT_TOLERANCE, Case, Json, close, equal, rounding_scale, sampled, within
from ..networks import Score

# Input values a batch, which bounds memory on large images and texts.
BATCH_VALUES = 400_000


@dataclass(kw_only=True)
class Subject:
    model: str
    output: Json
    network: nn.Module
    base_request: Json
    files: dict[str, str]
    # What gradients are taken against, as a batch of one.
    point: Tensor
    # The part of each element of the point, or -1 for none.
    owners: Tensor
    baselines: dict[str, Tensor]
    path_baseline: str
    hiding_baseline: str
    background: Tensor
    # What SmoothGrad's noise level is a share of, for each element.
    spread: Tensor
    names: list[str] | None = None
    on_pixels: bool = False
    gradient_tolerance: float = EXACT_TOLERANCE

    def asking(self, **options: Any) -> Self:
        """The same case with another `target` or `scale`."""
        return replace(self, base_request=self.base_request | options)

    @property
    def part_count(self) -> int:
        return int(self.owners.max()) + 1

    @property
    def batch_size(self) -> int:
        return max(1, BATCH_VALUES // self.point.numel())

    @property
    def score(self) -> Score:
        classes = self.output["classes"]
        target = self.base_request.get("target", self.output.get("adverse"))
        if target is None:
            target = 1 if len(classes) == 2 else int(self.network(self.point).argmax())
        index = classes.index(target) if isinstance(target, str) else target
        return Score(self.output, index, self.base_request.get("scale", "logit"))

    @property
    def function(self) -> nn.Module:
        return nn.Sequential(self.network, self.score)

    def scores(self, points: Tensor) -> np.ndarray:
        function = self.function
        with torch.no_grad():
            batches = [function(batch) for batch in points.split(self.batch_size)]
        return torch.cat(batches)[:, 0].double().numpy()

    def baseline(self, settings: Json, default: str) -> Tensor:
        name = settings.get("baseline", default)
        if name == "row":
            return self.background[[settings["baseline_row"] - 1]]
        return self.baselines[name]

    def stand_ins(self, settings: Json) -> Tensor:
        """What hidden parts are replaced with. Scores are averaged over these."""
        return self.baseline(settings, self.hiding_baseline)

    def coalition_scores(self, kept: np.ndarray, settings: Json) -> np.ndarray:
        stand_ins, scores = self.stand_ins(settings), []
        # Elements without a part read the added last column, and so are always kept.
        shown = torch.tensor(np.column_stack([kept, np.ones(len(kept))]) > 0.5)
        for batch in shown.split(self.batch_size):
            points = torch.where(batch[:, self.owners], self.point, stand_ins)
            scores.append(self.scores(points.flatten(0, 1)).reshape(len(batch), -1).mean(axis=1))
        return np.concatenate(scores)

    def sensitivity(self, gradients: Tensor) -> Tensor:
        """Values whose sum over a part is what the method `gradient` reports for it."""
        return gradients

    def per_part(self, values: Tensor) -> np.ndarray:
        """Sums element values by part, and averages them over the batch."""
        mean = values.detach().mean(dim=0).flatten().double().numpy()
        return np.bincount(self.owners.flatten().numpy() + 1, weights=mean)[1:]

    def close(self, values: np.ndarray, tolerance: float = EXACT_TOLERANCE) -> Json:
        return close("map.values.*" if self.on_pixels else "parts.*.attribution", values, tolerance)

    def sampled(self, values: np.ndarray) -> Json:
        if self.on_pixels:
            return sampled("map.values.*", "map.errors.*", values)
        return sampled("parts.*.attribution", "parts.*.error", values)

    def compared_with(self, references: Tensor) -> Json:
        score = self.scores(references).mean()
        return within("reference_score", score, scale=rounding_scale(score))

    def request(self, method: str, settings: Json, samples: int | None = None) -> Json:
        request: Json = {"command": "explain", "method": method} | self.base_request
        request["settings"] = request.get("settings", {}) | settings
        return request if samples is None else request | {"samples": samples}

    def case(self, request: Json, source: str, *checks: Json) -> Case:
        shared = [within("score", self.scores(self.point)[0])] if self.output["classes"] else []
        if self.names:
            shared.append(equal("parts.*.name", self.names))
        return Case(request, source, [*checks, *shared], self.files)
