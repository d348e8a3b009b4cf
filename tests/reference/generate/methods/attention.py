"""Attention from transformers, and the ways of rolling it out from their papers."""

import itertools
from typing import Any

import torch
from torch import Tensor

from ..cases import EXACT_TOLERANCE, Case, close, equal
from ..subjects.text import Text
from . import relevance
from .gradients import leaf


def attentions(text: Text) -> list[Tensor]:
    """For each layer: head, attending token, attended token."""
    run = text.network.encoder(inputs_embeds=text.point, output_attentions=True)
    return [layer[0] for layer in run.attentions]


def attention_gradients(text: Text) -> tuple[Tensor, ...]:
    run = text.network.encoder(inputs_embeds=leaf(text.point), output_attentions=True)
    score = text.score(text.network.head(run.last_hidden_state[:, 0]))
    return torch.autograd.grad(score.sum(), run.attentions)


def rolled_out(layers: list[Tensor]) -> Tensor:
    """The [CLS] row after each layer."""
    products = itertools.accumulate(layers, lambda below, layer: layer @ below)
    return torch.stack([product[0] for product in products])


def identity(text: Text) -> Tensor:
    return torch.eye(text.point.shape[1], dtype=text.point.dtype)


def attention(text: Text, **settings: Any) -> Case:
    heads = attentions(text)[settings.get("layer", 0) - 1]
    matrix = heads[settings["head"] - 1] if "head" in settings else heads.mean(dim=0)
    return text.case(
        text.request("attention", settings),
        "transformers",
        text.close(text.per_token(matrix[0])),
        close("workings.attention.matrix", matrix.numpy()),
    )


def rollout(text: Text) -> Case:
    rows = rolled_out([(heads.mean(dim=0) + identity(text)) / 2 for heads in attentions(text)])
    return text.case(
        text.request("rollout", {}),
        "transformers, rolled out as by Abnar and Zuidema",
        text.close(text.per_token(rows[-1])),
        close("workings.attention.layers", rows.numpy()),
        equal("parts.*.span", text.spans),
    )


def weighted_by_gradient(
    text: Text, method: str, maps: list[Tensor], tolerance: float = EXACT_TOLERANCE
) -> Case:
    pairs = zip(attention_gradients(text), maps, strict=True)
    layers = [identity(text) + (slope * own)[0].clamp(min=0).mean(dim=0) for slope, own in pairs]
    values = text.per_token(rolled_out(layers)[-1] - identity(text)[0])
    return text.case(
        text.request(method, {}), "PyTorch, from the paper", text.close(values, tolerance)
    )


def gradient_rollout(text: Text) -> Case:
    return weighted_by_gradient(text, "gradient-rollout", attentions(text))


def chefer(text: Text, tolerance: float) -> Case:
    maps = relevance.of_attention(text.network, text.point, text.score.target)
    return weighted_by_gradient(text, "chefer", maps, tolerance)
