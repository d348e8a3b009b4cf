"""Graphs for the corners of the operator specification that no exporter here reaches."""

from typing import Any

import numpy as np
import onnx
from generate.cases import write
from onnx import helper, numpy_helper

from .common import TableSuite, image_scores, model_path, numbers, picture
from .shapley import add_exact_shap

RANDOM = np.random.default_rng(0)


def save(
    name: str, shape: list[Any], nodes: list[Any], stored: dict[str, Any], **opsets: int
) -> None:
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(value), key) for key, value in stored.items()],
    )
    imports = [helper.make_opsetid("", opsets["main"])]
    imports.append(helper.make_opsetid("ai.onnx.ml", opsets.get("ml", 1)))
    onnx.save(helper.make_model(graph, opset_imports=imports, ir_version=10), model_path(name))


def node(op: str, inputs: str, output: str, **attributes: Any) -> Any:
    return helper.make_node(op, inputs.split(), output.split(), **attributes)


def weights(*shape: int) -> Any:
    return RANDOM.normal(0, 0.3, shape).astype(np.float32)


def export_trees() -> None:
    """Every mode of the newer operator, with thresholds that rows sit exactly on."""
    modes = np.arange(7, dtype=np.uint8)
    trees = {
        "nodes_featureids": [3, 0, 1, 3, 3, 3, 3],
        "nodes_modes": numpy_helper.from_array(modes),
        "nodes_splits": numpy_helper.from_array(np.array([1, 3, 0.5, 2, 0, 2, 0], np.float32)),
        "membership_values": numpy_helper.from_array(np.array([0, 3, np.nan], np.float32)),
        "nodes_missing_value_tracks_true": [0, 1, 0, 0, 0, 0, 0],
        "nodes_truenodeids": [1, 0, 2, 4, 5, 6, 7],
        "nodes_trueleafs": [0, 1, 1, 1, 1, 0, 1],
        "nodes_falsenodeids": [2, 1, 3, 4, 5, 6, 8],
        "nodes_falseleafs": [0, 1, 1, 0, 0, 1, 1],
        "leaf_targetids": [0] * 9,
        "leaf_weights": numpy_helper.from_array(weights(9)),
        "tree_roots": [0, 3],
    }
    ensemble = node("TreeEnsemble", "x", "y", domain="ai.onnx.ml", n_targets=1, **trees)
    save("tree-modes", [None, 5], [ensemble], {}, main=21, ml=5)
    suite = TableSuite("tree-modes", numbers(holes=True)[0], "holes")
    add_exact_shap(suite, "tree-shap", logit=False)
    suite.scores("logit", "raw").write()


def export_windows() -> None:
    nodes = [
        node("Pad", "x pads", "a", mode="reflect"),
        node("Conv", "a first", "b", auto_pad="SAME_LOWER", strides=[2, 2]),
        node("AveragePool", "b", "c", kernel_shape=[3, 2], strides=[2, 2], ceil_mode=1,
             pads=[1, 0, 1, 1], count_include_pad=1),
        node("Slice", "c starts ends axes steps", "d"),
        node("Conv", "d second", "e", group=4, dilations=[2, 1], pads=[2, 0, 1, 1]),
        node("MaxPool", "e", "f", kernel_shape=[2, 2], strides=[1, 2], pads=[1, 1, 0, 0]),
        node("Softmax", "f", "g", axis=1),
        node("Pad", "g pads", "h", mode="edge"),
        node("ReduceL2", "h places", "i", keepdims=0),
        node("Gemm", "i last bias", "y", alpha=0.5, beta=2.0),
    ]  # fmt: skip
    stored = {"pads": [0, 0, 2, 1, 0, 0, 0, 2], "places": [2, 3], "starts": [-1], "ends": [-99]}
    stored |= {"axes": [3], "steps": [-1], "first": weights(4, 3, 2, 2)}
    stored |= {"second": weights(8, 1, 2, 2), "last": weights(8, 3), "bias": weights(1, 3)}
    save("windows", [None, 3, 18, 22], nodes, stored, main=22)
    files, pixels = picture(18, 22)
    cases = image_scores("windows", files, pixels.transpose(0, 3, 1, 2), "logit")
    write("onnx-windows", str(model_path("windows")), cases)


def export_linear() -> None:
    """One against the rest, with a fixed batch and more coefficients than inputs."""
    terms = {"coefficients": weights(18).tolist(), "intercepts": weights(3).tolist()}
    terms |= {"classlabels_ints": [0, 1, 2], "post_transform": "LOGISTIC", "domain": "ai.onnx.ml"}
    nodes = [
        node("LinearClassifier", "x", "label a", **terms),
        node("Normalizer", "a", "y", norm="L1", domain="ai.onnx.ml"),
    ]
    save("one-against-rest", [40, 5], nodes, {}, main=13)
    TableSuite("one-against-rest", numbers()[0], "numbers").scores("probability").write()


def export_refused() -> None:
    nodes = [
        node("DynamicQuantizeLinear", "x", "a scale zero"),
        node("MatMulInteger", "a w", "b"),
        node("Cast", "b", "y", to=1),
    ]
    save("refused-quantised", [None, 5], nodes, {"w": np.ones((5, 1), np.int8)}, main=13)
    diverged = {"w": weights(5, 1) * np.float32(np.nan)}
    save("refused-nan", [None, 5], [node("MatMul", "x w", "y")], diverged, main=13)


def export() -> None:
    export_trees()
    export_windows()
    export_linear()
    export_refused()
