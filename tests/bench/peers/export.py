"""Writes a built model folder as ONNX, for the peer: export.py FOLDER OUT.onnx

The graphs use the operators that torch.onnx.export writes at opset 17, so that ONNX Runtime
finds the same fusions. 8-bit weights are written as the f32 numbers that they stand for.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Json = dict[str, Any]


class Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = {name.removeprefix("distilbert."): value for name, value in weights.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of an earlier value, or else a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def of(self, layer: str, *keys: str) -> list[np.ndarray]:
        return [self.weights[f"{layer}.{key}"] for key in ("weight", "bias", *keys)]

    def save(self, out: Path, kind: int, shape: list[str | int], output: str) -> None:
        inputs = [helper.make_tensor_value_info("input", kind, shape)]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["batch", "outputs"])]
        body = helper.make_graph(self.nodes, "model", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17)]
        onnx.save(helper.make_model_gen_version(body, opset_imports=opsets), out)


def gelu(graph: Graph, x: str) -> str:
    gate = graph.op("Add", graph.op("Erf", graph.op("Div", x, 2**0.5)), 1.0)
    return graph.op("Mul", graph.op("Mul", x, gate), 0.5)


def mlp(graph: Graph, x: str, layers: list[Json]) -> str:
    for layer in layers:
        if layer["type"] == "dense":
            x = graph.op("Gemm", x, *graph.of(layer["name"]), transB=1)
        else:
            x = gelu(graph, x) if layer["type"] == "gelu" else graph.op(layer["type"].title(), x)
    return x


def resnet(graph: Graph, blocks: list[int]) -> str:
    def conv(x: str, name: str, norm: str, stride: int) -> str:
        weight = graph.weights[f"{name}.weight"]
        x = graph.op("Conv", x, weight, strides=[stride] * 2, pads=[weight.shape[2] // 2] * 4)
        return graph.op("BatchNormalization", x, *graph.of(norm, "running_mean", "running_var"))

    x = graph.op("Relu", conv("input", "conv1", "bn1", 2))
    x = graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, count in enumerate(blocks, start=1):
        for block in range(count):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            y = graph.op("Relu", conv(x, f"{name}.conv1", f"{name}.bn1", stride))
            y = conv(y, f"{name}.conv2", f"{name}.bn2", 1)
            if stride == 2:
                x = conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = graph.op("Relu", graph.op("Add", y, x))
    pooled = graph.op("Flatten", graph.op("GlobalAveragePool", x))
    return mlp(graph, pooled, [{"type": "dense", "name": "fc"}])


def distilbert(graph: Graph, layers: int, heads: int, head: list[Json]) -> str:
    """Every text of a batch has the same length, so the peer is spared an attention mask."""
    words = graph.weights["embeddings.word_embeddings.weight"]
    width = words.shape[1]

    def dense(x: str, name: str) -> str:
        weight, bias = graph.of(name)
        return graph.op("Add", graph.op("MatMul", x, weight.T), bias)

    def add_and_norm(x: str, y: str, name: str) -> str:
        return graph.op("LayerNormalization", graph.op("Add", x, y), *graph.of(name), epsilon=1e-12)

    def by_head(x: str, name: str, order: list[int]) -> str:
        split = graph.op("Reshape", dense(x, name), [0, 0, heads, width // heads])
        return graph.op("Transpose", split, perm=order)

    table = graph.weights["embeddings.position_embeddings.weight"]
    positions = graph.op("Slice", table, [0], graph.op("Shape", "input", start=1))
    x = add_and_norm(graph.op("Gather", words, "input"), positions, "embeddings.LayerNorm")
    for layer in range(layers):
        name = f"transformer.layer.{layer}"
        queries = by_head(x, f"{name}.attention.q_lin", [0, 2, 1, 3])
        keys = by_head(x, f"{name}.attention.k_lin", [0, 2, 3, 1])
        values = by_head(x, f"{name}.attention.v_lin", [0, 2, 1, 3])
        scores = graph.op("Mul", graph.op("MatMul", queries, keys), (width // heads) ** -0.5)
        mixed = graph.op("MatMul", graph.op("Softmax", scores), values)
        mixed = graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, width])
        x = add_and_norm(dense(mixed, f"{name}.attention.out_lin"), x, f"{name}.sa_layer_norm")
        wide = gelu(graph, dense(x, f"{name}.ffn.lin1"))
        x = add_and_norm(dense(wide, f"{name}.ffn.lin2"), x, f"{name}.output_layer_norm")
    return mlp(graph, graph.op("Gather", x, 0, axis=1), head)


def export(folder: Path, out: Path) -> None:
    manifest = json.loads((folder / "manifest.json").read_text())
    weights = {k: v for path in folder.glob("*.safetensors") for k, v in load_file(path).items()}
    packed = [tensor for path in folder.glob("*.gguf") for tensor in gguf.GGUFReader(path).tensors]
    graph = Graph(weights | {t.name: gguf.dequantize(t.data, t.tensor_type) for t in packed})
    kind = TensorProto.FLOAT
    shape: list[str | int]
    match manifest["network"]:
        case {"layers": layers}:
            output, shape = mlp(graph, "input", layers), ["batch", "inputs"]
        case {"resnet": sizes}:
            image = manifest["input"]["image"]
            output, shape = resnet(graph, **sizes), ["batch", 3, image["height"], image["width"]]
        case {"distilbert": sizes}:
            output, shape, kind = distilbert(graph, **sizes), ["batch", "tokens"], TensorProto.INT64
    graph.save(out, kind, shape, output)


if __name__ == "__main__":
    export(Path(sys.argv[1]), Path(sys.argv[2]))
