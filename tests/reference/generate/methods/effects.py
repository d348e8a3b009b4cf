"""PDP and ICE from scikit-learn, ALE from PyALE, and buckets from pandas."""

from typing import Any

import numpy as np
import pandas as pd
from PyALE._src import ALE_1D, ALE_2D
from scipy.stats import sem
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import partial_dependence

from .. import engine
from ..cases import Case, Json, close, equal, within
from ..subjects.table import Table, is_category, level_values


class Estimator(RegressorMixin, BaseEstimator):
    def __init__(self, table: Table) -> None:
        self.table, self.fitted_ = table, True

    def fit(self) -> "Estimator":
        return self

    def predict(self, rows: np.ndarray | pd.DataFrame) -> np.ndarray:
        return self.table.predict(rows)


def request(table: Table, method: str, names: tuple[str, ...], settings: Json) -> Json:
    """Effects are asked for on a stated scale, the logit unless the table names another."""
    scale = table.base_request.get("scale", "logit")
    asked = {"command": "effect", "method": method, "features": list(names), "scale": scale}
    return asked | {"settings": settings}


def frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame(table.rows, columns=table.names)


def field_named(table: Table, name: str) -> Json:
    return next(field for field in table.fields if field["name"] == name)


def default_grid(table: Table, name: str, points: int) -> np.ndarray:
    field, column = field_named(table, name), frame(table)[name]
    grid = np.unique(column.dropna())
    if len(grid) > points and not is_category(field):
        grid = np.linspace(*np.nanpercentile(column, [1, 99]), points)
        grid = np.unique(np.floor(grid + 0.5)) if field["kind"] == "whole" else grid
    return np.append(grid, np.nan) if column.hasnans else grid


def grid_check(table: Table, name: str, grid: np.ndarray, path: str = "grid") -> Json:
    field = field_named(table, name)
    if is_category(field):
        return equal(path, [None if np.isnan(i) else level_values(field)[int(i)] for i in grid])
    return close(path, grid, tolerance=1e-6)


def dependence(table: Table, method: str, *names: str, **settings: Any) -> Case:
    points = settings.get("points", 50)
    grids = {
        name: np.array(settings.get("grid", default_grid(table, name, points))) for name in names
    }
    curves = partial_dependence(
        Estimator(table), frame(table), list(names), custom_values=grids, kind="individual"
    )["individual"][0]
    if settings.get("centre"):
        curves = curves - curves[:, :1]
    checks = [within("values", curves.mean(axis=0))]
    for name, path in zip(names, ("grid", "across.grid"), strict=False):
        checks.append(grid_check(table, name, grids[name], path))
    if len(names) == 1:
        checks.append(close("errors", sem(curves)))
    if method == "ice":
        step = len(curves) // 12
        checks.append(within(f"curves.*{step}", curves[::step]))
    asked = request(table, method, names, settings)
    return Case(asked, "scikit-learn partial_dependence", checks, table.files)


def ale(table: Table, name: str, **settings: Any) -> Case:
    rows, bins = frame(table), settings.get("bins", 20)
    curve = ALE_1D.aleplot_1D_continuous(rows, Estimator(table), name, bins, include_CI=False)
    checks = [
        close("values", curve["eff"].to_numpy()),
        grid_check(table, name, curve.index.to_numpy()),
        equal("counts", curve["size"].astype(int).tolist()[1:]),
    ]
    return Case(request(table, "ale", (name,), settings), "PyALE", checks, table.files)


def ale_of_category(table: Table, name: str, **settings: Any) -> Case:
    levels, rows = level_values(field_named(table, name)), frame(table)
    for field in filter(is_category, table.fields):
        rows[field["name"]] = rows[field["name"]].astype(int).astype("category")
    if "order" in settings:
        order = [levels.index(value) for value in settings["order"]]
        rows[name] = pd.Categorical(rows[name], order, ordered=True)
    curve = ALE_1D.aleplot_1D_categorical(
        rows, Estimator(table), name, lambda column: column.astype(int), table.names, False
    )
    asked = request(table, "ale", (name,), settings)
    if "order" not in settings:
        # The order by similarity comes from an eigenvector, whose sign is arbitrary.
        first = engine.result(table.model, asked, table.files)["grid"][0]
        curve = curve if levels[int(curve.index[0])] == first else curve[::-1]
    checks = [
        close("values", curve["eff"].to_numpy()),
        grid_check(table, name, np.array([float(level) for level in curve.index])),
        equal("counts", curve["size"].astype(int).tolist()),
    ]
    return Case(asked, "PyALE", checks, table.files)


def ale_surface(table: Table, first: str, second: str, **settings: Any) -> Case:
    bins = settings.get("bins", 10)
    surface = ALE_2D.aleplot_2D_continuous(frame(table), Estimator(table), [first, second], bins)
    checks = [
        close("values", surface.to_numpy()),
        grid_check(table, first, surface.index.to_numpy()),
        grid_check(table, second, surface.columns.to_numpy(), "across.grid"),
    ]
    return Case(request(table, "ale", (first, second), settings), "PyALE", checks, table.files)


def buckets(table: Table, name: str, **settings: Any) -> Case:
    likely = table.asking(scale="probability")
    data = table.data.assign(predicted=likely.predict(table.rows))
    bucket = pd.qcut(data[name], settings.get("bins", 10), labels=False, duplicates="drop")
    groups = data.groupby(bucket, dropna=False)
    checks = [
        within("values", groups["predicted"].mean().to_numpy()),
        within("observed", groups[table.label].mean().to_numpy()),
        close("grid", groups[name].mean().to_numpy(), tolerance=1e-6),
        equal("counts", groups.size().tolist()),
    ]
    asked = request(likely, "buckets", (name,), settings) | {"label": table.label}
    return Case(asked, "pandas qcut", checks, table.files)
