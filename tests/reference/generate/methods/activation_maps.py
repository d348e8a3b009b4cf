"""Grad-CAM from Captum; Grad-CAM++ and HiResCAM from pytorch-grad-cam, before it rescales them."""

from typing import Any

import numpy as np
from captum.attr import LayerGradCam
from pytorch_grad_cam import GradCAMPlusPlus, HiResCAM
from torch import Tensor, nn

from ..cases import Case, equal, within
from ..networks import Times
from ..subjects.subject import Subject
from .gradients import leaf

VARIANTS = {"grad-cam++": GradCAMPlusPlus, "hirescam": HiResCAM}


def unclipped(method: str, function: nn.Module, layer: nn.Module, point: Tensor) -> np.ndarray:
    if method == "grad-cam":
        return LayerGradCam(function, layer).attribute(leaf(point), target=0)[0, 0].detach().numpy()
    with VARIANTS[method](function, [layer]) as variant:
        recorded = variant.activations_and_grads
        recorded(leaf(point)).sum().backward()
        maps, slopes = recorded.activations[0].numpy(), recorded.gradients[0].numpy()
        return variant.get_cam_image(point, layer, None, maps, slopes, eigen_smooth=False)[0]


def activation_map(image: Subject, method: str, last: str, **settings: Any) -> Case:
    """`last` names the layer that the engine should choose when the request names none."""
    name, evidence = settings.get("layer", last), settings.get("evidence", "positive")
    (layer,) = [module for module in image.network.modules() if getattr(module, "tap", "") == name]
    function = nn.Sequential(image.function, Times(-1 if evidence == "negative" else 1))
    signed = unclipped(method, function, layer, image.point)
    values = (signed if evidence == "both" else signed.clip(min=0)).flatten()
    return image.case(
        image.request(method, settings),
        "Captum LayerGradCam" if method == "grad-cam" else "pytorch-grad-cam",
        image.close(values) if values.any() else within("map.values.*", values, 1e-9),
        equal("map.height", signed.shape[0]),
        equal("map.width", signed.shape[1]),
    )
