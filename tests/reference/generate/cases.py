"""The case files, whose format ../README.md describes."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .folders import CASES

Json = dict[str, Any]

SCORE_TOLERANCE = 1e-4
EXACT_TOLERANCE = 1e-3
# Rounding can flip a switch of a ReLU or max-pool CNN, and the gradient with it.
SWITCH_TOLERANCE = 1e-2
# Wider error bars than this share of the largest value would let a wrong answer pass.
WIDEST_ERROR = 0.05
# Longer maps are stored as every nth value.
LONGEST_LIST = 1500


@dataclass
class Case:
    request: Json
    source: str
    checks: list[Json]
    files: dict[str, str] = field(default_factory=dict)
    inputs: list[Json] = field(default_factory=list)
    slow: bool = False

    def name(self) -> str:
        """The request in brief. Long settings, such as a tree, show only their key."""
        request = self.request
        options = {**request.get("settings", {}), **request.get("input", {})}
        options |= {key: request[key] for key in ("target", "scale", "samples") if key in request}
        options |= {key: path.rsplit("/", 1)[1] for key, path in self.files.items()}
        words = [request.get("method", "score"), *request.get("features", [])]
        words += [key if len(str(v)) > 20 else f"{key}={v}" for key, v in options.items()]
        return " ".join(words)


def stored(values: Any) -> Any:
    """Nested lists of seven significant digits, with null for NaN."""
    if np.ndim(values) > 0:
        return [stored(value) for value in values]
    return None if np.isnan(float(values)) else float(f"{float(values):.7g}")


def equal(path: str, expected: Any) -> Json:
    return {"path": path, "rule": "equal", "expected": expected}


def within(path: str, expected: Any, tolerance: float = SCORE_TOLERANCE, scale: float = 1) -> Json:
    numbers = {"tolerance": tolerance, "scale": stored(scale), "expected": stored(expected)}
    return {"path": path, "rule": "close", **numbers}


def rounding_scale(score: float) -> float:
    """A score beyond 100, as of a black tile, holds only six digits in f32."""
    return max(1, abs(score) / 100)


def close(path: str, expected: Any, tolerance: float = EXACT_TOLERANCE) -> Json:
    """Agreement within a share of the largest expected value."""
    largest = float(np.nanmax(np.abs(expected)))
    assert largest > 0, f"{path} would be compared with nothing but zeros"
    if path.endswith("*") and len(expected) > LONGEST_LIST:
        # An odd step visits every column of an image whose width is even.
        step = (len(expected) // LONGEST_LIST + 1) | 1
        path, expected = f"{path}{step}", expected[::step]
    return within(path, expected, tolerance, largest)


def sampled(path: str, errors: str, expected: Any, neutral: float = 0) -> Json:
    """Agreement within four of the engine's own standard errors."""
    scale = stored(np.max(np.abs(expected - neutral)))
    numbers = {"tolerance": WIDEST_ERROR, "scale": scale, "expected": stored(expected)}
    return {"path": path, "rule": "sampled", "errors": errors, **numbers}


def at_least(rule: str, path: str, expected: Any, least: float) -> Json:
    return {"path": path, "rule": rule, "least": stored(least), "expected": expected}


def slow(cases: list[Case]) -> list[Case]:
    for case in cases:
        case.slow = True
    return cases


def write(name: str, model: str, cases: list[Case]) -> None:
    """One case a line, so that a diff shows which of them changed."""
    entries = [{"name": case.name()} | {k: v for k, v in vars(case).items() if v} for case in cases]
    lines = ",\n".join(json.dumps(e, separators=(",", ":"), allow_nan=False) for e in entries)
    (CASES / f"{name}.json").write_text(f'{{"model":"{model}","cases":[\n{lines}\n]}}\n')
