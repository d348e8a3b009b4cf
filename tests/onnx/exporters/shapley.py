"""shap's values for a suite's rows."""

from typing import Any

import numpy as np
import pandas as pd
import shap

from .common import TableSuite, runtime_output


def add_tree_shap(suite: TableSuite, model: Any, **more: Any) -> None:
    """shap reads the trees from the fitted model, not from the ONNX file."""
    explainer = shap.TreeExplainer(model, suite.background, feature_perturbation="interventional")
    for row, values in enumerate(explainer.shap_values(suite.rows[:3])):
        last = values[:, -1] if values.ndim == 2 else values
        suite.explains("tree-shap", row, "shap TreeExplainer", last, **more)


def add_exact_shap(suite: TableSuite, method: str, logit: bool = True) -> None:
    """shap's exact explainer around onnxruntime. It masks row numbers, so cells may be text."""
    table = pd.DataFrame(suite.rows)

    def score(picks: Any) -> Any:
        columns = zip(table, picks.T.astype(int), strict=True)
        rows = pd.DataFrame({name: table[name].to_numpy()[at] for name, at in columns})
        named = isinstance(suite.rows, pd.DataFrame)
        last = runtime_output(suite.name, rows if named else rows.to_numpy())[:, -1]
        return np.log(last / (1 - last)) if logit else last

    places = np.repeat(np.arange(len(table), dtype=float)[:, None], table.shape[1], 1)
    explainer = shap.ExactExplainer(score, places[-len(suite.background) :])
    for row, values in enumerate(explainer(places[:3]).values):
        suite.explains(method, row, "shap ExactExplainer on onnxruntime", values)
