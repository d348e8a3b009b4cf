"""The relevance of attention in Chefer, Gur and Wolf (CVPR 2021), with their choices for BERT.

LayerNorm, activations and softmax pass relevance on unchanged.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..subjects.text import Classifier


def share(relevance: Tensor, total: Tensor) -> Tensor:
    return torch.where(total == 0, 0, relevance / total)


def generic(
    function: Callable[..., Tensor], inputs: tuple[Tensor, ...], relevance: Tensor
) -> list[Tensor]:
    """Equation 2: each input gets the part of an output that it supplied."""
    output, pull_back = torch.func.vjp(function, *inputs)
    return [x * slope for x, slope in zip(inputs, pull_back(share(relevance, output)), strict=True)]


def dense(layer: nn.Linear, x: Tensor, relevance: Tensor) -> Tensor:
    """Equation 5: only the products that are positive count, and the bias does not."""
    up, down = layer.weight.clamp(min=0).T, layer.weight.clamp(max=0).T
    signs = (x.clamp(min=0), x.clamp(max=0))
    above, below = generic(lambda plus, minus: plus @ up + minus @ down, signs, relevance)
    return above + below


def residual(branch: Tensor, skip: Tensor, relevance: Tensor) -> list[Tensor]:
    """Equation 9: the two sides are rescaled so that neither total is negative."""
    sides = generic(torch.add, (branch, skip), relevance)
    both = sides[0].sum().abs() + sides[1].sum().abs()
    return [side * share(side.sum().abs() / both * relevance.sum(), side.sum()) for side in sides]


def product(a: Tensor, b: Tensor, relevance: Tensor) -> list[Tensor]:
    return [side / 2 for side in generic(torch.matmul, (a, b), relevance)]


def through_block(block: nn.Module, x: Tensor, relevance: Tensor) -> tuple[Tensor, Tensor]:
    """The relevance of a block's input, and of its attention."""
    attention, ffn = block.attention, block.ffn

    def split(values: Tensor) -> Tensor:
        return values.unflatten(2, (attention.n_heads, -1)).transpose(1, 2)

    def merge(values: Tensor) -> Tensor:
        return values.transpose(1, 2).flatten(2)

    projections = (attention.q_lin, attention.k_lin, attention.v_lin)
    queries, keys, values = (split(layer(x)) for layer in projections)
    attended, shares = attention(x)
    middle = block.sa_layer_norm(attended + x)

    of_ffn, of_middle = residual(ffn(middle), middle, relevance)
    of_wide = dense(ffn.lin2, ffn.activation(ffn.lin1(middle)), of_ffn)
    of_attended, of_x = residual(attended, x, of_middle + dense(ffn.lin1, middle, of_wide))
    of_mixed = dense(attention.out_lin, merge(shares @ values), of_attended)
    of_shares, of_values = product(shares, values, split(of_mixed))
    of_queries, of_keys = product(queries, keys.mT, of_shares)
    for layer, of_output in zip(projections, (of_queries, of_keys.mT, of_values), strict=True):
        of_x = of_x + dense(layer, x, merge(of_output))
    return of_x, of_shares


def of_attention(network: Classifier, embeddings: Tensor, target: int) -> list[Tensor]:
    states = network.encoder(inputs_embeds=embeddings, output_hidden_states=True).hidden_states
    summary = states[-1][:, 0]
    of_head = torch.zeros_like(network.head(summary))
    of_head[0, min(target, of_head.shape[1] - 1)] = 1
    for index, layer in reversed(list(enumerate(network.head))):
        if isinstance(layer, nn.Linear):
            of_head = dense(layer, network.head[:index](summary), of_head)
    relevance = torch.zeros_like(states[-1])
    relevance[:, 0] = of_head
    layers = []
    for block, x in reversed(list(zip(network.encoder.transformer.layer, states, strict=False))):
        relevance, of_shares = through_block(block, x, relevance)
        layers.append(of_shares)
    return layers[::-1]
