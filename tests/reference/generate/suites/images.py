"""Image models."""

from ..cases import Case, slow
from ..fixtures.images import patches
from ..folders import FIXTURES, INPUTS, SHIPPED
from ..methods import deeplift, gradients, masking, scores, shapley, surrogate
from ..methods.activation_maps import activation_map
from ..networks import read_manifest
from ..subjects.image import in_grid, open_image
from ..subjects.subject import Subject
from . import common

CLOUDS = INPUTS / "clouds.png"


def map_cases(image: Subject, last: str, *earlier: str) -> list[Case]:
    choices = [
        {},
        {"evidence": "negative"},
        *[{"layer": name, "evidence": "both"} for name in earlier],
    ]
    methods = ("grad-cam", "grad-cam++", "hirescam")
    return [activation_map(image, method, last, **own) for method in methods for own in choices]


def fixture(name: str, dense: bool) -> list[Case]:
    image = open_image(FIXTURES / name, CLOUDS)
    return [
        scores.of_image(image),
        scores.of_image(open_image(FIXTURES / name, INPUTS / "holes.png").asking(target=0)),
        *common.gradient_cases(image, dense),
        *common.shapley_cases(in_grid(image, 3)),
        shapley.exact(in_grid(image, 2), baseline="blur"),
        masking.occlusion_of_patches(image, 4, 2),
        masking.occlusion_of_patches(image, 5, 3, baseline="black"),
        masking.rise_on_every_mask(image, 8192),
    ]


def pooled_cnn() -> list[Case]:
    image = open_image(FIXTURES / "pooled-cnn", CLOUDS)
    return [
        *fixture("pooled-cnn", dense=True),
        *common.smoothing_cases(image, "deeplift", samples=2048),
        *map_cases(image, "c2.relu", "c1", "c1.relu", "c1.pool", "c2"),
        *shapley.estimates(in_grid(image, 4), kernel=1024, permutation=4096),
        *common.lime_cases(in_grid(image, 3), 0.15),
    ]


def smooth_cnn() -> list[Case]:
    folder = FIXTURES / "smooth-cnn"
    image = open_image(folder, CLOUDS)
    return [
        *fixture("smooth-cnn", dense=False),
        *common.smoothing_cases(image, "ig", "deep-shap", samples=768),
        deeplift.near_baseline(open_image(folder, INPUTS / "faint.png"), baseline="mean"),
        *map_cases(image, "c3.sigmoid", "c1.tanh", "c2"),
    ]


def large_cnn() -> list[Case]:
    image = open_image(FIXTURES / "large-cnn", INPUTS / "patches.png")
    regions = masking.in_superpixels(image, 8)
    return [
        masking.superpixels(image, patches(), 30),
        shapley.exact(regions),
        shapley.partition_on_own_tree(regions),
        surrogate.audited(regions, baseline="black"),
    ]


def linear_image() -> list[Case]:
    image = open_image(FIXTURES / "linear-image", CLOUDS)
    return [
        scores.of_image(image),
        masking.rise_on_linear_model(image, 16384),
        masking.rise_on_linear_model(image, 16384, cells=4, keep=0.3, baseline="black"),
        masking.rise_on_linear_model(image, 16384, masks="blocks", cells=5, keep=0.7),
    ]


def collateral() -> list[Case]:
    folder = SHIPPED / "collateral"
    samples = read_manifest(folder)["input"]["image"]["samples"]
    tiles = [open_image(folder, folder / sample["file"]) for sample in samples]
    tile = max(tiles, key=lambda one: one.scores(one.point)[0])
    taps = [module.tap for module in tile.network if hasattr(module, "tap")]
    last = taps[next(i for i, tap in enumerate(taps) if tap.endswith("global-average-pool")) - 1]
    return [
        *[scores.of_image(one) for one in tiles],
        gradients.gradient(tile),
        gradients.ig(tile, 32),
        deeplift.deeplift(tile, baseline="blur"),
        deeplift.adds_up(tile),
        *map_cases(tile, last),
        masking.occlusion_of_patches(tile, 16, 8),
        shapley.exact(in_grid(tile, 2)),
    ]


def resnet18() -> list[Case]:
    cat = open_image(SHIPPED / "resnet18", SHIPPED / "resnet18" / "cat.png")
    return [
        scores.of_image(cat),
        scores.of_image(cat.asking(target=504)),
        gradients.gradient(cat),
        gradients.ig(cat, 16),
        deeplift.adds_up(cat),
        activation_map(cat, "grad-cam", "layer4.1"),
        *slow(map_cases(cat, "layer4.1", "layer3.0")[1:]),
        *slow([masking.occlusion_of_patches(cat, 64, 48)]),
    ]
