"""The sample data, the documented recipes, and onnxruntime's answers."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from generate.cases import Case, close, equal, within
from generate.cases import write as write_cases
from PIL import Image

MODELS = Path("tests/onnx/models")
INPUTS = Path("tests/onnx/inputs")
ROWS, BACKGROUND_ROWS = 40, 8
NUMBERS = ["income", "debt", "age", "late", "ratio"]


def applicants(holes: bool = False) -> tuple[Any, Any]:
    """Synthetic applicants, and whether each defaulted. Every number is exact in f32."""
    random = np.random.default_rng(4)
    count = 600
    table = pd.DataFrame(
        {
            "income": np.round(random.normal(3, 1, count) * 16) / 16,
            "debt": np.round(random.exponential(1, count) * 16) / 16,
            "age": random.integers(18, 70, count) / 16,
            "late": random.integers(0, 4, count).astype(float),
            "ratio": np.round(random.normal(0, 1, count) * 16) / 16,
            "job": random.choice(["clerk", "manager", "trade"], count),
            "home": random.choice(["own", "rent"], count),
        }
    )
    risk = table.debt * table.late / 2 - table.income + table.ratio + (table.job == "trade") + 1.5
    defaulted = (risk + random.logistic(size=count) / 2 > 0).to_numpy().astype(int)
    if holes:
        table.loc[::5, "debt"] = np.nan
        table.loc[1::7, "income"] = np.nan
        table.loc[2::6, "job"] = ""
    return table, defaulted


def numbers(holes: bool = False) -> tuple[Any, Any]:
    table, defaulted = applicants(holes)
    return table[NUMBERS].to_numpy(np.float32), defaulted


def model_path(name: str) -> Path:
    MODELS.mkdir(exist_ok=True)
    return MODELS / f"{name}.onnx"


def follow_recipe(heading: str, name: str, **given: Any) -> None:
    """Runs the code under a heading of the manual."""
    section = Path("docs/exporting.md").read_text().split(f"\n## {heading}\n")[1]
    exec(
        re.findall(r"```python\n(.*?)```", section, re.S)[0],
        {"path": str(model_path(name)), **given},
    )


def runtime_output(name: str, rows: Any, output: int = -1) -> Any:
    """A row of outputs per case. `rows` is a frame of named inputs, or every input side by side."""
    session = onnxruntime.InferenceSession(model_path(name))
    types = {"tensor(float)": "float32", "tensor(double)": "float64", "tensor(int64)": "int64"}
    feed, first = {}, 0
    for given in session.get_inputs():
        width = given.shape[1]
        named = isinstance(rows, pd.DataFrame)
        values = rows[[given.name]].to_numpy() if named else rows[:, first : first + width]
        feed[given.name], first = values.astype(types.get(given.type, "object")), first + width
    result = session.run(None, feed)[output]
    if isinstance(result, list):
        result = [list(row.values()) for row in result]
    return np.reshape(result, (len(rows), -1)).astype(float)


class TableSuite:
    """Cases for a model of tables. The background is the last rows of the data."""

    def __init__(self, name: str, rows: Any, data: str) -> None:
        self.name, self.rows, self.cases = name, rows[:ROWS], list[Case]()
        self.background = self.rows[-BACKGROUND_ROWS:]
        self.files = {}
        INPUTS.mkdir(exist_ok=True)
        for role, part in {"data": self.rows, "background": self.background}.items():
            if not isinstance(part, pd.DataFrame):
                part = pd.DataFrame(part, columns=[f"x{at + 1}" for at in range(part.shape[1])])
            path = INPUTS / f"{data}-{role}.csv"
            part.to_csv(path, index=False)
            self.files[role] = str(path)

    def scores(self, usual: str, scale: str = "probability", output: int = -1) -> "TableSuite":
        """The last output on `scale`, and that the model's default scale is `usual`."""
        expected = runtime_output(self.name, self.rows, output)
        request = {"command": "score", "scale": scale}
        if expected.shape[1] > 2:
            request["target"] = str(expected.shape[1] - 1)
        files = {"data": self.files["data"]}
        self.cases.append(Case(request, "onnxruntime", [within("scores", expected[:, -1])], files))
        self.cases.append(Case({"command": "score"}, "the manual", [equal("scale", usual)], files))
        return self

    def explains(self, method: str, row: int, source: str, values: Any, **more: Any) -> None:
        request = {"command": "explain", "method": method, "input": {"row": row + 1}, **more}
        checks = [close("parts.*.attribution", values), within("residual", 0, 2e-3)]
        self.cases.append(Case(request, source, checks, self.files))

    def write(self) -> None:
        write_cases(f"onnx-{self.name}", str(model_path(self.name)), self.cases)


def picture(height: int, width: int, grey: bool = False) -> tuple[dict[str, str], Any]:
    """A request's files, and the pixels as a batch of one with its channels last."""
    shape = (height, width) if grey else (height, width, 3)
    levels = np.random.default_rng(height).integers(0, 256, shape, dtype=np.uint8)
    INPUTS.mkdir(exist_ok=True)
    path = INPUTS / f"noise-{width}x{height}{'-grey' if grey else ''}.png"
    Image.fromarray(levels).save(path)
    return {"image": str(path)}, levels.reshape(1, height, width, -1).astype(np.float32) / 255


def image_scores(name: str, files: dict[str, str], pixels: Any, scale: str) -> list[Case]:
    outputs = runtime_output(name, pixels)[0]
    return [
        Case(
            {"command": "score", "target": target, "scale": scale},
            "onnxruntime",
            [within("scores", [output])],
            files,
        )
        for target, output in enumerate(outputs)
    ]
