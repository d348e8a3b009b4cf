"""Measures of explanations: agreement from SciPy and sets, infidelity from Captum, and deletion and
insertion from Quantus. Each judges Captum's attributions, never the engine's."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import quantus
import torch
from captum.metrics import infidelity
from scipy.stats import sem, spearmanr
from torch import Tensor, nn

from ..cases import Case, Json, close, within
from ..subjects.subject import Subject
from . import gradients
from .masking import ablated


def integrated(subject: Subject) -> np.ndarray:
    baseline = subject.baselines[subject.path_baseline]
    return subject.per_part(gradients.integrated(subject, subject.point, baseline, 128))


METHODS: dict[str, Callable[[Subject], np.ndarray]] = {
    "ig": integrated,
    "occlusion": lambda it: ablated(it, it.baselines[it.hiding_baseline]),
    "input-x-gradient": lambda it: it.per_part(gradients.inputs_times_gradients(it, it.point)),
}


def six_measures(first: np.ndarray, second: np.ndarray, k: int) -> dict[str, float]:
    a, b = (np.argsort(-abs(values))[:k] for values in (first, second))
    signed_a, signed_b = (
        list(zip(top, np.sign(of[top]), strict=True)) for top, of in ((a, first), (b, second))
    )
    pairs = itertools.combinations(abs(np.column_stack([first, second])), 2)
    return {
        "feature": len(set(a) & set(b)) / k,
        "rank": float(np.mean(a == b)),
        "sign": len(set(signed_a) & set(signed_b)) / k,
        "signed-rank": sum(x == y for x, y in zip(signed_a, signed_b, strict=True)) / k,
        "correlation": spearmanr(abs(first), abs(second)).statistic,
        "pairwise": float(np.mean([len(set(np.sign(i - j))) == 1 for i, j in pairs])),
    }


def request(analysis: str, subjects: Sequence[Subject], settings: Json) -> Json:
    """Several subjects are all the rows of their data."""
    case = {"input": subjects[0].base_request.get("input", {})} if len(subjects) == 1 else {}
    return {
        "command": "validate",
        "method": analysis,
        "settings": settings | {"budgets": "full"},
    } | case


def agreement(subjects: Sequence[Subject], methods: list[str], k: int) -> Case:
    found = [[METHODS[method](subject) for method in methods] for subject in subjects]
    checks = []
    for a, b in itertools.permutations(range(len(methods)), 2):
        measures = [six_measures(case[a], case[b], k) for case in found]
        for name in measures[0]:
            values = [case[name] for case in measures]
            cell = f"tables.@{name}.rows.@{methods[a]}.cells.{b + 1}"
            checks.append(within(f"{cell}.value", np.mean(values), 1e-6))
            if len(values) > 1:
                checks.append(within(f"{cell}.error", sem(values), 1e-6))
    asked = request("agreement", subjects, {"methods": methods, "top": k})
    return Case(asked, "SciPy, on Captum's attributions", checks, subjects[0].files)


class Game(nn.Module):
    """The score as a function of which parts are kept, or else of which are hidden."""

    def __init__(self, subject: Subject, reads_hidden: bool = False) -> None:
        super().__init__()
        self.subject, self.reads_hidden = subject, reads_hidden
        self.eval()

    def forward(self, marks: Tensor) -> Tensor:
        kept = marks.flatten(1).numpy()
        scores = self.subject.coalition_scores(1 - kept if self.reads_hidden else kept, {})
        return torch.tensor(scores)[:, None]


def curve(game: Game, values: np.ndarray, steps: int) -> np.ndarray:
    whole = np.ones((1, 1, len(values)))
    flipping = quantus.PixelFlipping(normalise=False, perturb_baseline=0.0, disable_warnings=True)
    (scores,) = flipping(
        game, whole, np.array([0]), values[None, None], True, softmax=False, device="cpu"
    )
    counts = np.floor(np.linspace(0, len(values), steps + 1) + 0.5).astype(int)
    return np.array([float(game(torch.tensor(whole))), *scores])[counts]


def infidelity_on_every_probe(subject: Subject, values: np.ndarray) -> float:
    parts = len(values)
    sets = itertools.combinations(range(parts), math.ceil(parts / 4))
    hidden = torch.tensor(np.array([np.isin(range(parts), chosen) for chosen in sets])).double()
    found = infidelity(
        Game(subject),
        lambda kept: (hidden, kept - hidden),
        torch.ones(1, parts).double(),
        torch.tensor(values)[None],
        target=0,
        n_perturb_samples=len(hidden),
        normalize=True,
    )
    return float(found)


def fidelity(subject: Subject, methods: list[str], steps: int, probes: int = 8) -> Case:
    """Infidelity is checked where `probes` covers every set that could be hidden."""
    checks, parts = [], subject.part_count
    for at, method in enumerate(methods):
        values, row = METHODS[method](subject), f"tables.@summary.rows.@{method}.cells"
        for name, column in (("deletion", 3), ("insertion", 4)):
            scores = curve(Game(subject, reads_hidden=name == "insertion"), values, steps)
            checks.append(close(f"tables.@{name}.rows.*.cells.{at + 1}.value", scores, 1e-4))
            checks.append(within(f"{row}.{column}.value", np.trapezoid(scores, dx=1 / steps)))
        if math.comb(parts, math.ceil(parts / 4)) <= probes:
            checks.append(close(f"{row}.1.value", infidelity_on_every_probe(subject, values), 1e-2))
    asked = request("fidelity", [subject], {"methods": methods, "probes": probes})
    return Case(asked, "Quantus PixelFlipping and Captum infidelity", checks, subject.files)
