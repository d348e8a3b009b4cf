"""The analyses that judge explanations, on each kind of input."""

import torch

from ..cases import Case
from ..folders import FIXTURES, INPUTS, from_root
from ..methods.judging import METHODS, agreement, fidelity
from ..subjects.image import in_grid, open_image
from ..subjects.table import open_table
from ..subjects.text import from_manifest, open_text
from .texts import SENTENCE

EXACT = ["occlusion", "input-x-gradient"]


def smooth_mlp() -> list[Case]:
    folder = FIXTURES / "smooth-mlp"
    table = open_table(folder)
    rows = [open_table(folder, row + 1) for row in range(len(table.data))]
    return [
        agreement([table], list(METHODS), 4),
        agreement([rows[1]], list(METHODS), 6),
        agreement(rows, EXACT, 3),
        fidelity(table, list(METHODS), len(table.fields), probes=200),
        fidelity(rows[1], ["ig"], len(table.fields), probes=165),
    ]


def smooth_cnn() -> list[Case]:
    image = in_grid(open_image(FIXTURES / "smooth-cnn", INPUTS / "clouds.png"), 7)
    methods = ["ig", "input-x-gradient"]
    return [agreement([image], methods, 8), fidelity(image, methods, 10)]


def tiny_bert() -> list[Case]:
    folder = FIXTURES / "tiny-bert"
    text = open_text(from_manifest(from_root(folder), folder, torch.float64), SENTENCE)
    return [agreement([text], list(METHODS), 4), fidelity(text, list(METHODS), 10, probes=200)]
