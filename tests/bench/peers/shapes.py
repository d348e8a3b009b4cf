"""Writes model folders in shapes that the engine is not tuned on: shapes.py TABLE_MODEL OUT

The MLP and the CNN have seeded random weights. The others start from the built model's folder.
"""

import json
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from export import Graph, Json, mlp
from onnx import TensorProto
from trees import export_trees

random = np.random.default_rng(0)
ONNX = {"onnx": {"file": "model.onnx"}}


def weights(*shape: int) -> np.ndarray:
    return random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape)


def describe(folder: Path, given: Json, network: Json) -> None:
    manifest = {
        "format": 1,
        "id": folder.name,
        "title": folder.name,
        "input": given,
        "network": network,
        "output": {"classes": ["repaid", "default"], "adverse": "default"},
        "files": [{"name": path.name} for path in sorted(folder.iterdir())],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))


def table(names: list[str]) -> Json:
    fields = [{"name": name, "label": name, "kind": "number"} for name in names]
    return {"fields": fields, "sample": "sample.csv", "background": "background.csv"}


def wide_mlp(folder: Path) -> None:
    widths = [300, 131, 77, 19, 1]
    names = [f"x{at + 1}" for at in range(widths[0])]
    for name, count in [("sample.csv", 2000), ("background.csv", 100)]:
        rows = random.normal(size=(count, len(names)))
        np.savetxt(folder / name, rows, "%.2f", ",", header=",".join(names), comments="")
    graph, layers = Graph({}), []
    for at, (inputs, outputs) in enumerate(pairwise(widths)):
        graph.weights |= {f"{at}.weight": weights(outputs, inputs), f"{at}.bias": np.zeros(outputs)}
        layers += [{"type": "dense", "name": str(at)}, {"type": "tanh" if at % 2 else "relu"}]
    output = mlp(graph, "input", layers[:-1])
    graph.save(folder / "model.onnx", TensorProto.FLOAT, ["batch", len(names)], output)
    describe(folder, {"table": table(names)}, ONNX)


def depthwise_cnn(folder: Path, photographs: Path) -> None:
    """Like MobileNet: each block filters its channels apart, and then mixes them."""
    graph, side, width = Graph({}), 96, 16
    x = graph.op("Conv", "input", weights(width, 3, 3, 3), strides=[2, 2], pads=[1] * 4)
    for wider, stride in [(24, 1), (40, 2), (40, 1), (72, 2), (72, 1), (120, 2)]:
        window = {"group": width, "strides": [stride] * 2, "pads": [1] * 4}
        x = graph.op("Conv", graph.op("Relu", x), weights(width, 1, 3, 3), **window)
        x, width = graph.op("Conv", graph.op("Relu", x), weights(wider, width, 1, 1)), wider
    pooled = graph.op("Flatten", graph.op("GlobalAveragePool", graph.op("Relu", x)))
    output = graph.op("Gemm", pooled, weights(2, width), transB=1)
    graph.save(folder / "model.onnx", TensorProto.FLOAT, ["batch", 3, side, side], output)
    samples = [{"title": name, "file": name} for name in ("cat.png", "coffee.png")]
    for sample in samples:
        shutil.copy(photographs / sample["file"], folder)
    image = {"width": side, "height": side, "mean": [0.5] * 3, "std": [0.25] * 3}
    describe(folder, {"image": image | {"samples": samples}}, ONNX)


def main(source: Path, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    folders = [out / name for name in ("mlp-300", "depthwise", "trees", "background-5000")]
    for folder in folders:
        folder.mkdir(parents=True)
    wide, depthwise, trees, crowded = folders
    wide_mlp(wide)
    depthwise_cnn(depthwise, Path("models/resnet18"))

    manifest = json.loads((source / "manifest.json").read_text())
    for name in ("sample.csv", "background.csv"):
        shutil.copy(source / name, trees)
    export_trees(source, trees / "model.onnx")
    names = [field["name"] for field in manifest["input"]["table"]["fields"]]
    describe(trees, {"table": table(names)}, ONNX)

    header, *rows = (source / "sample.csv").read_text().splitlines()
    (crowded / "background.csv").write_text("\n".join([header, *(2 * rows)[:5000]]))
    for name in ("sample.csv", "model.safetensors"):
        shutil.copy(source / name, crowded)
    describe(crowded, manifest["input"], manifest["network"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
