"""Images. The files already have the model's size, so that no resizing filter is involved."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter
from torch import Tensor, nn
from torchvision.transforms import Normalize

from ..cases import EXACT_TOLERANCE, SWITCH_TOLERANCE, Json
from ..folders import SHIPPED, from_root
from ..networks import frozen, read_manifest, read_weights, sequential
from .subject import Subject


def read_image(path: Path) -> Tensor:
    """RGB from 0 to 1, laid over white."""
    pixels = torch.tensor(np.array(Image.open(path).convert("RGBA")) / 255).permute(2, 0, 1)
    return (pixels[:3] * pixels[3] + 1 - pixels[3])[None].contiguous()


def blurred(image: Tensor) -> Tensor:
    sigma = max(image.shape[2:]) / 16
    radius = math.ceil(3 * sigma)
    return torch.tensor(gaussian_filter(image, sigma, mode="nearest", radius=radius, axes=(2, 3)))


def read_network(folder: Path, manifest: Json) -> nn.Sequential:
    spec = manifest["input"]["image"]
    if "layers" in manifest["network"]:
        layers = sequential(manifest["network"]["layers"], read_weights(folder))
        return nn.Sequential(Normalize(spec["mean"], spec["std"]), *layers)
    resnet = timm.create_model(f"hf-hub:{manifest['hub']['repository']}", pretrained=True)
    for name, module in resnet.named_modules():
        if isinstance(module, timm.models.resnet.BasicBlock):
            module.tap = name
    config = resnet.pretrained_cfg
    return nn.Sequential(Normalize(config["mean"], config["std"]), resnet)


def open_image(folder: Path, image: Path) -> Subject:
    manifest = read_manifest(folder)
    network = frozen(read_network(folder, manifest))
    point = read_image(image)
    height, width = point.shape[2:]
    baselines = {
        "black": torch.zeros_like(point),
        "blur": blurred(point),
        "mean": point.mean(dim=(2, 3), keepdim=True).expand_as(point).contiguous(),
    }
    names = manifest["input"]["image"].get("background", [])
    switches = any(isinstance(module, nn.ReLU | nn.MaxPool2d) for module in network.modules())
    return Subject(
        model=folder.name if folder.parent == SHIPPED else from_root(folder),
        output=manifest["output"],
        network=network,
        base_request={},
        files={"image": from_root(image)},
        point=point,
        owners=torch.arange(height * width).reshape(height, width).expand_as(point),
        baselines=baselines,
        path_baseline="black",
        hiding_baseline="mean",
        background=torch.cat([read_image(folder / n) for n in names] or list(baselines.values())),
        spread=torch.ones_like(point),
        on_pixels=True,
        gradient_tolerance=SWITCH_TOLERANCE if switches else EXACT_TOLERANCE,
    )


def in_regions(image: Subject, segments: np.ndarray, **settings: str | int) -> Subject:
    """The same image with regions as its parts. `settings` ask the engine for those regions."""
    owners = torch.tensor(segments).reshape(image.point.shape[2:]).expand_as(image.point)
    return replace(image.asking(settings=settings), owners=owners, on_pixels=False)


def grid_cells(height: int, width: int, cells: int) -> np.ndarray:
    rows, columns = np.indices((height, width))
    return rows * cells // height * cells + columns * cells // width


def in_grid(image: Subject, cells: int) -> Subject:
    height, width = image.point.shape[2:]
    segments = grid_cells(height, width, cells)
    return in_regions(image, segments, segmentation="grid", regions=cells**2)
