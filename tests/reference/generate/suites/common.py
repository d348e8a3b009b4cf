"""The requests that every kind of input gets."""

from ..cases import Case
from ..methods import deeplift, gradients, shapley, smoothgrad, surrogate
from ..subjects.subject import Subject


def gradient_cases(subject: Subject, dense: bool = True) -> list[Case]:
    """`dense` says that an activation follows a dense layer, which RevealCancel needs."""
    likely, other = subject.asking(scale="probability"), subject.asking(target=0)
    rule = "reveal-cancel" if dense else "rescale"
    return [
        gradients.gradient(subject),
        gradients.gradient(likely),
        gradients.input_x_gradient(other),
        *[gradients.ig(subject, 24, baseline=name) for name in subject.baselines],
        gradients.ig(likely, 7, rule="right-riemann"),
        gradients.ig(subject, None),
        gradients.expected_ig(subject, 9),
        gradients.expected_ig(subject, None),
        gradients.gradient_shap(subject, 8192),
        *[deeplift.deeplift(subject, baseline=name) for name in subject.baselines],
        deeplift.deeplift(likely),
        deeplift.deeplift(other, rule=rule),
        *[deeplift.deep_shap(subject, rule=name) for name in sorted({"rescale", rule})],
    ]


def smoothing_cases(subject: Subject, *bases: str, samples: int = 256) -> list[Case]:
    return [
        smoothgrad.smoothgrad(subject, 2048),
        smoothgrad.smoothgrad(subject, max(2048, 4 * samples), base="input-x-gradient", noise=0.3),
        *[smoothgrad.smoothgrad(subject, samples, base=base) for base in bases],
    ]


def shapley_cases(subject: Subject) -> list[Case]:
    return [
        shapley.exact(subject),
        shapley.exact(subject.asking(scale="probability", target=0)),
        shapley.kernel_in_full(subject),
        shapley.partition_on_given_tree(subject),
        shapley.partition_on_own_tree(subject),
    ]


def lime_cases(subject: Subject, narrow: float, **settings: str) -> list[Case]:
    """`narrow` is a kernel width below the default for this kind of input."""
    return [
        surrogate.audited(subject, ridge=1, **settings),
        surrogate.audited(subject, kernel_width=narrow, ridge=0.1, **settings),
        *[
            surrogate.audited(subject, features=4, selection=selection, ridge=1, **settings)
            for selection in surrogate.SELECTIONS
        ],
        surrogate.in_the_limit(subject, 8192, **settings),
    ]
