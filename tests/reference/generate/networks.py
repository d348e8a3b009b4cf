"""PyTorch modules from a model folder."""

import json
from pathlib import Path

import gguf
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from .cases import Json

ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


def read_manifest(folder: Path) -> Json:
    return json.loads((folder / "manifest.json").read_text())


def read_weights(folder: Path) -> dict[str, Tensor]:
    weights: dict[str, Tensor] = {}
    for entry in read_manifest(folder)["files"]:
        path = folder / entry["name"]
        if path.suffix == ".safetensors":
            weights |= load_file(path)
        elif path.suffix == ".gguf":
            for tensor in gguf.GGUFReader(path).tensors:
                weights[tensor.name] = torch.tensor(
                    gguf.dequantize(tensor.data, tensor.tensor_type)
                )
    return weights


def frozen(module: nn.Module, dtype: torch.dtype = torch.float64) -> nn.Module:
    return module.to(dtype).eval().requires_grad_(False)


def sequential(layers: list[Json], weights: dict[str, Tensor]) -> nn.Sequential:
    """Each module's `tap` is the name by which a request chooses its output."""
    network, name, spatial = nn.Sequential(), "", True
    for layer in layers:
        kind, name = layer["type"], layer.get("name", name)
        if kind == "dense":
            if spatial:
                network.append(nn.Flatten())
            module, spatial = nn.Linear(*reversed(weights[f"{name}.weight"].shape)), False
        elif kind == "conv":
            outputs, inputs, *kernel = weights[f"{name}.weight"].shape
            module = nn.Conv2d(inputs, outputs, kernel, layer["stride"], layer["padding"])
        elif kind == "max-pool":
            module, kind = nn.MaxPool2d(layer["size"], layer["stride"], layer["padding"]), "pool"
        elif kind == "global-average-pool":
            module = nn.AdaptiveAvgPool2d(1)
        else:
            module = ACTIVATIONS[kind]()
        if "name" in layer:
            module.load_state_dict({key: weights[f"{name}.{key}"] for key in ("weight", "bias")})
        module.tap = name if "name" in layer else f"{name}.{kind}"
        network.append(module)
    return network


class Times(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, values: Tensor) -> Tensor:
        return self.factor * values


class Score(nn.Module):
    """From a network's outputs to the one number that is explained, as a column."""

    def __init__(self, output: Json, target: int, scale: str) -> None:
        super().__init__()
        self.target, self.scale = target, scale
        self.offset = 0 if scale == "raw" else output.get("logit_offset", 0)
        self.binary = len(output["classes"]) == 2
        self.sigmoid = nn.Sigmoid()

    def logits(self, outputs: Tensor) -> Tensor:
        if outputs.shape[1] == 1:
            outputs = torch.cat([torch.zeros_like(outputs), outputs], dim=1)
        return torch.cat([outputs[:, :-1], outputs[:, -1:] + self.offset], dim=1)

    def logit(self, outputs: Tensor) -> Tensor:
        logits = self.logits(outputs)
        own = logits[:, [self.target]]
        return own - logits[:, [1 - self.target]] if self.binary and self.scale != "raw" else own

    def forward(self, outputs: Tensor) -> Tensor:
        if self.scale != "probability":
            return self.logit(outputs)
        if self.binary:
            return self.sigmoid(self.logit(outputs))
        return self.logits(outputs).softmax(dim=1)[:, [self.target]]
