"""DeepLIFT where Captum has no rule: RevealCancel, overlapping max-pool and transformers.

After Shrikumar, Greenside and Kundaje (ICML 2017). Each operation runs on the case and on the
baseline, and is given its multipliers as its derivative, so that autograd applies the chain rule.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..networks import ACTIVATIONS, Score
from ..subjects.subject import Subject
from ..subjects.text import Classifier

Function = Callable[[Tensor], Tensor]
TINY = 1e-9


class Pair(NamedTuple):
    case: Tensor
    baseline: Tensor

    @property
    def change(self) -> Tensor:
        return self.case.detach() - self.baseline

    @property
    def midpoint(self) -> Tensor:
        return self.baseline + self.change / 2

    @property
    def carrier(self) -> Tensor:
        """Zero, with the derivative of the case."""
        return self.case - self.case.detach()

    def linear(self, function: Function) -> "Pair":
        return Pair(function(self.case), function(self.baseline))

    def through(self, function: Function, carried: Tensor) -> "Pair":
        return Pair(function(self.case.detach()) + carried, function(self.baseline))

    def plus(self, other: "Pair") -> "Pair":
        return Pair(self.case + other.case, self.baseline + other.baseline)


def secant(function: Function, start: Tensor, step: Tensor) -> Tensor:
    step = torch.where(step.abs() < TINY, TINY, step)
    return (function(start + step) - function(start)) / step


def rescale(function: Function, x: Pair) -> Pair:
    return x.through(function, secant(function, x.baseline, x.change) * x.carrier)


def reveal_cancel(dense: nn.Linear, activation: Function, x: Pair) -> Pair:
    """Sections 3.5.1 and 3.5.3: positive and negative terms each get their own multiplier."""
    up, down = dense.weight.clamp(min=0).T, dense.weight.clamp(max=0).T
    rising = (1 + x.change.sign()) / 2

    def split(values: Tensor) -> tuple[Tensor, Tensor]:
        rises, falls = values * rising, values * (1 - rising)
        return rises @ up + falls @ down, rises @ down + falls @ up

    start = dense(x.baseline)

    def multiplier(own: Tensor, other: Tensor) -> Tensor:
        return (secant(activation, start, own) + secant(activation, start + other, own)) / 2

    (positive, negative), (gains, losses) = split(x.change), split(x.carrier)
    carried = multiplier(positive, negative) * gains + multiplier(negative, positive) * losses
    return x.through(lambda values: activation(dense(values)), carried)


def max_pool(pool: nn.MaxPool2d, x: Pair) -> Pair:
    """Captum's rule, a window at a time: the larger of the two maxima takes the change."""
    shape = (pool.kernel_size, pool.stride, pool.padding)
    high, at = nn.functional.max_pool2d_with_indices(x.case.detach(), *shape)
    other_high, other_at = nn.functional.max_pool2d_with_indices(x.baseline, *shape)
    winners = torch.where(high >= other_high, at, other_at).flatten(2)

    def picked(values: Tensor) -> Tensor:
        return values.flatten(2).gather(2, winners).view_as(high)

    step = picked(x.change)
    slope = torch.where(step.abs() < TINY, 1, (high - other_high) / step)
    return x.through(pool, slope * picked(x.carrier))


def product(multiply: Callable[[Tensor, Tensor], Tensor], a: Pair, b: Pair) -> Pair:
    carried = multiply(a.midpoint, b.carrier) + multiply(a.carrier, b.midpoint)
    case = multiply(a.case.detach(), b.case.detach())
    return Pair(case + carried, multiply(a.baseline, b.baseline))


def softmax(x: Pair) -> Pair:
    start = x.baseline.log_softmax(dim=-1)
    step = x.case.detach().log_softmax(dim=-1) - start
    log_mean = start.exp() * torch.where(step == 0, 1, step.expm1() / step)
    shared = (log_mean * x.carrier).sum(-1, keepdim=True) / log_mean.sum(-1, keepdim=True)
    return x.through(lambda values: values.softmax(dim=-1), log_mean * (x.carrier - shared))


def layer_norm(norm: nn.LayerNorm, x: Pair) -> Pair:
    centred = x.linear(lambda values: values - values.mean(-1, keepdim=True))
    variance = product(torch.mul, centred, centred).linear(lambda v: v.mean(-1, keepdim=True))
    scaled = product(torch.mul, centred, rescale(lambda v: (v + norm.eps).rsqrt(), variance))
    return scaled.linear(lambda values: values * norm.weight + norm.bias)


def chain(modules: list[nn.Module], x: Pair, rule: str) -> Pair:
    if not modules:
        return x
    first, *rest = modules
    bends = tuple(ACTIVATIONS.values())
    if rule == "reveal-cancel" and isinstance(first, nn.Linear) and rest and type(rest[0]) in bends:
        return chain(rest[1:], reveal_cancel(first, rest[0], x), rule)
    if isinstance(first, nn.MaxPool2d):
        return chain(rest, max_pool(first, x), rule)
    return chain(rest, rescale(first, x) if type(first) in bends else x.linear(first), rule)


def attend(attention: nn.Module, x: Pair) -> Pair:
    def by_head(dense: nn.Linear) -> Pair:
        return x.linear(lambda v: dense(v).unflatten(2, (attention.n_heads, -1)).transpose(1, 2))

    keys = by_head(attention.k_lin).linear(lambda values: values.mT * attention.scaling)
    shares = softmax(product(torch.matmul, by_head(attention.q_lin), keys))
    mixed = product(torch.matmul, shares, by_head(attention.v_lin))
    return mixed.linear(lambda values: attention.out_lin(values.transpose(1, 2).flatten(2)))


def transformer(network: Classifier, x: Pair, rule: str) -> Pair:
    embeddings = network.encoder.embeddings
    positions = embeddings.position_embeddings.weight[: x.case.shape[1]]
    x = layer_norm(embeddings.LayerNorm, x.linear(lambda values: values + positions))
    for block in network.encoder.transformer.layer:
        x = layer_norm(block.sa_layer_norm, attend(block.attention, x).plus(x))
        widened = chain([block.ffn.lin1, nn.GELU(), block.ffn.lin2], x, rule)
        x = layer_norm(block.output_layer_norm, widened.plus(x))
    return chain(list(network.head), x.linear(lambda values: values[:, 0]), rule)


def scored(score: Score, outputs: Pair) -> Tensor:
    if score.scale == "probability":
        return softmax(outputs.linear(score.logits)).case[:, score.target]
    return score(outputs.case)


@torch.enable_grad()
def contributions(subject: Subject, points: Tensor, baselines: Tensor, rule: str) -> Tensor:
    x = Pair(points.clone().requires_grad_(), baselines)
    network = subject.network
    if isinstance(network, Classifier):
        outputs = transformer(network, x, rule)
    else:
        outputs = chain(list(network), x, rule)
    (multipliers,) = torch.autograd.grad(scored(subject.score, outputs).sum(), x.case)
    return multipliers * x.change
