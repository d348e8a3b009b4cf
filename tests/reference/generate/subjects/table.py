"""Tables. A raw row holds numbers, the index of a category's level, and NaN for an empty cell."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..cases import Json
from ..folders import SHIPPED, from_root
from ..networks import frozen, read_manifest, read_weights, sequential
from .subject import Subject


def is_category(field: Json) -> bool:
    return field["kind"] == "category"


def level_values(field: Json) -> list[str | float]:
    return [level["value"] for level in field["levels"]]


def raw_rows(fields: list[Json], table: pd.DataFrame) -> np.ndarray:
    columns = []
    for field in fields:
        column = table[field["name"]]
        if is_category(field):
            column = column.map({value: i for i, value in enumerate(level_values(field))})
        columns.append(column.to_numpy(dtype=float))
    return np.column_stack(columns)


def encode_field(field: Json, column: np.ndarray) -> np.ndarray:
    empty, rule = np.isnan(column), field.get("missing", {})
    if is_category(field):
        inputs = [column == level for level in range(len(field["levels"]))]
    else:
        number = np.where(empty, rule.get("fill", 0), column)
        for step in field.get("steps", []):
            if "asinh" in step:
                number = np.arcsinh(number / step["asinh"]["scale"])
            else:
                number = (number - step["standardise"]["mean"]) / step["standardise"]["sd"]
        inputs = [number]
    return np.column_stack([*inputs, empty] if rule.get("flag") else inputs).astype(float)


def encode(fields: list[Json], rows: np.ndarray) -> Tensor:
    return torch.tensor(np.hstack([encode_field(f, rows[:, i]) for i, f in enumerate(fields)]))


def live_input(field: Json, value: float) -> np.ndarray:
    """Marks the input that carries the field's value: its number, its level or its flag."""
    encoded = encode_field(field, np.array([value]))[0]
    if is_category(field):
        return encoded
    flagged = np.isnan(value) and len(encoded) > 1
    return np.eye(len(encoded))[int(flagged)]


@dataclass(kw_only=True)
class Table(Subject):
    fields: list[Json]
    label: str
    data: pd.DataFrame
    row: np.ndarray
    background_rows: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return raw_rows(self.fields, self.data)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.scores(encode(self.fields, np.asarray(rows, dtype=float)))

    def stand_ins(self, settings: Json) -> Tensor:
        return self.background

    def sensitivity(self, gradients: Tensor) -> Tensor:
        live = [
            live_input(field, value) for field, value in zip(self.fields, self.row, strict=True)
        ]
        return gradients * torch.tensor(np.concatenate(live))


def open_table(folder: Path, row: int = 1, **files: Path) -> Table:
    """`files` may name a `data` or a `background` table to use in place of the model's own."""
    manifest = read_manifest(folder)
    spec = manifest["input"]["table"]
    fields = spec["fields"]
    data = pd.read_csv(files.get("data", folder / spec["sample"]))
    raw = raw_rows(fields, data)[row - 1]
    others = raw_rows(fields, pd.read_csv(files.get("background", folder / spec["background"])))
    background = encode(fields, others)
    widths = [encode_field(field, np.zeros(1)).size for field in fields]
    return Table(
        model=folder.name if folder.parent == SHIPPED else from_root(folder),
        output=manifest["output"],
        network=frozen(sequential(manifest["network"]["layers"], read_weights(folder))),
        base_request={"input": {"row": row}},
        files={key: from_root(path) for key, path in files.items()},
        point=encode(fields, raw[None]),
        owners=torch.tensor(np.repeat(range(len(fields)), widths))[None],
        baselines={
            "mean": background.mean(dim=0, keepdim=True),
            "median": background.quantile(0.5, dim=0, keepdim=True),
            "zeros": torch.zeros_like(background[:1]),
        },
        path_baseline="mean",
        hiding_baseline="mean",
        background=background,
        spread=background.std(dim=0, correction=0),
        names=[field["name"] for field in fields],
        fields=fields,
        label=spec["label"],
        data=data,
        row=raw,
        background_rows=others,
    )
