"""Times one row in Captum, shap or PyTorch, in f32 on every core: native.py < work.json

The networks are those of tests/reference/generate, so tests/reference must be on PYTHONPATH.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shap
import torch
from captum.attr import IntegratedGradients, KernelShap, Occlusion
from generate.cases import Json
from generate.networks import frozen, read_manifest, read_weights, sequential
from generate.subjects.image import read_image, read_network
from generate.subjects.text import from_manifest
from torch import Tensor, nn

TABBY = 281

# The peer's name, the batch sizes that it may choose from, and the work at one of them.
Row = tuple[str, list[int], Callable[[int], Any]]


def table_row(name: str, folder: Path, work: Json) -> Row:
    manifest = read_manifest(folder)
    network = frozen(sequential(manifest["network"]["layers"], read_weights(folder)), torch.float32)
    fields = manifest["input"]["table"]["fields"]
    names = [field["name"] for field in fields]
    mean, sd = (
        np.array([it["steps"][0]["standardise"][k] for it in fields]) for k in ("mean", "sd")
    )

    def read(file: str) -> Tensor:
        columns = np.genfromtxt(folder / file, delimiter=",", names=True)
        return torch.tensor((np.column_stack([columns[it] for it in names]) - mean) / sd).float()

    sample = read("sample.csv")
    if name == "ig-table":
        ig = IntegratedGradients(lambda rows: network(rows)[:, 0])
        return (
            "Captum's IntegratedGradients",
            [1024, 4096, 16_384],
            lambda batch: ig.attribute(
                sample[:256], n_steps=64, method="riemann_right", internal_batch_size=batch
            ),
        )
    if name == "shapley":
        kernel = shap.KernelExplainer(
            lambda rows: network(torch.from_numpy(rows))[:, 0].numpy(),
            read("background.csv").numpy(),
        )
        case = sample[0].numpy()
        return (
            "shap's KernelExplainer",
            [204_800],
            lambda _: kernel.shap_values(case, nsamples=2048, l1_reg=False, silent=True),
        )
    at, grid = names.index("BILL_AMT1"), np.array(work["grid"])
    points = sample[:, None].repeat(1, len(grid), 1)
    points[:, :, at] = torch.tensor((grid - mean[at]) / sd[at])

    def curve(batch: int) -> Tensor:
        scores = torch.cat([network(rows) for rows in points.flatten(0, 1).split(batch)])
        return scores.view(len(sample), -1).mean(dim=0)

    return "PyTorch's forward passes", [1000, 4000, 20_000], curve


def text_row(name: str, folder: Path, work: Json) -> Row:
    model = from_manifest(folder.name, folder, torch.float32)
    model.network.encoder.set_attn_implementation("sdpa")
    point = model.embed(work["text"])
    masked = point.clone()
    masked[:, 1:-1] = model.embeddings[model.tokenizer.mask_token_id]

    def score(embeddings: Tensor) -> Tensor:
        return model.network(embeddings).diff(dim=1)[:, 0]

    def integrate(batch: int) -> Tensor:
        ig = IntegratedGradients(score)
        return ig.attribute(point, masked, n_steps=32, internal_batch_size=batch).sum(dim=2)[
            0, 1:-1
        ]

    def hide_words(batch: int) -> Tensor:
        words = (torch.arange(point.shape[1]) - 1).clamp(0, point.shape[1] - 3)[None, :, None]
        KernelShap(score).attribute(
            point, masked, feature_mask=words, n_samples=256, perturbations_per_eval=batch
        )
        return score(point)

    if name == "text-ig":
        return "Captum's IntegratedGradients", [8, 32], integrate
    return "Captum's KernelShap", [16, 64], hide_words


def image_row(name: str, folder: Path, _: Json) -> Row:
    source = Path("models") / folder.name
    network = frozen(read_network(source, read_manifest(source)), torch.float32)
    network = network.to(memory_format=torch.channels_last)
    image = read_image(source / "cat.png").float()

    def occlude(batch: int) -> Tensor:
        return Occlusion(network).attribute(
            image, (3, 32, 32), (3, 16, 16), target=TABBY, perturbations_per_eval=batch
        )[0, 0]

    cells = torch.rand(128, 1, 7, 7).round()
    copies = image * nn.functional.interpolate(cells, image.shape[2:], mode="bilinear")

    def score_copies(batch: int) -> Tensor:
        for part in copies.split(batch):
            network(part)
        return network(image)[:, TABBY]

    if name == "occlusion":
        return "Captum's Occlusion", [4, 16], occlude
    return "PyTorch's forward passes", [4, 16], score_copies


def main() -> None:
    work = json.load(sys.stdin)
    folder = Path(work["folder"])
    kind = next(iter(read_manifest(folder)["input"]))
    prepare = {"table": table_row, "text": text_row, "image": image_row}[kind]
    name, batches, run = prepare(work["name"], folder, work)

    def timed(batch: int) -> float:
        started = time.perf_counter()
        run(batch)
        return 1000 * (time.perf_counter() - started)

    np.random.seed(0)
    answers = np.ravel(run(batches[0]).tolist()).tolist()
    fastest, batch = min((timed(batch), batch) for batch in batches)
    times = [fastest, *(timed(batch) for _ in range(work["rounds"] - 1))]
    json.dump({"name": name, "batch": batch, "times": times, "answers": answers}, sys.stdout)


if __name__ == "__main__":
    main()
