"""Writes 300 XGBoost trees of depth 6, fitted to a shipped sample: trees.py FOLDER OUT.onnx"""

import json
import sys
from pathlib import Path

import numpy as np
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from xgboost import XGBRegressor


def export_trees(folder: Path, out: Path) -> None:
    table = json.loads((folder / "manifest.json").read_text())["input"]["table"]
    sample = np.genfromtxt(folder / table["sample"], delimiter=",", names=True)
    rows = np.column_stack([sample[field["name"]] for field in table["fields"]])
    model = XGBRegressor(n_estimators=300, max_depth=6, learning_rate=0.05, n_jobs=1)
    model.fit(rows, sample[table["label"]])
    inputs = [("input", FloatTensorType([None, rows.shape[1]]))]
    out.write_bytes(convert_xgboost(model, initial_types=inputs).SerializeToString())


if __name__ == "__main__":
    export_trees(Path(sys.argv[1]), Path(sys.argv[2]))
