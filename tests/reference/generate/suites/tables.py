"""Table models."""

from ..cases import Case
from ..folders import FIXTURES, INPUTS, SHIPPED
from ..methods import deeplift, effects, gradients, masking, scores, shapley
from ..subjects.table import Table, is_category, open_table
from . import common

COMPLETE = INPUTS / "complete.csv"
GROUPS = [
    ["income", "debt", "arrears"],
    ["age", "tenure"],
    ["late"],
    ["housing", "purpose"],
    ["guarantor", "term", "fee"],
]


def effect_cases(table: Table, complete: Table) -> list[Case]:
    likely = table.asking(scale="probability")
    return [
        *[effects.dependence(table, "pdp", name) for name in ("income", "late", "housing")],
        *[effects.dependence(table, "pdp", name, points=12) for name in ("age", "purpose", "term")],
        effects.dependence(likely, "ice", "debt", points=9),
        effects.dependence(table, "ice", "debt", grid=[-0.5, 0.1, 0.35, 2], centre=True),
        effects.dependence(table, "ice", "housing"),
        effects.dependence(table, "pdp", "income", "debt", points=6),
        effects.dependence(likely, "pdp", "housing", "late", points=10),
        *[effects.ale(table, name) for name in ("income", "term", "late", "arrears")],
        effects.ale(likely, "debt", bins=7),
        effects.ale_of_category(
            complete, "housing", order=["owned", "family", "mortgaged", "rented"]
        ),
        effects.ale_of_category(complete, "housing"),
        effects.ale_surface(table, "income", "debt"),
        effects.ale_surface(table, "term", "debt", bins=4),
        *[effects.buckets(table, name) for name in ("income", "arrears", "distance", "age")],
        effects.buckets(table, "term", bins=4),
    ]


def fixture(name: str) -> list[Case]:
    folder = FIXTURES / name
    table, gaps = open_table(folder), open_table(folder, row=2)
    complete = open_table(folder, data=COMPLETE, background=COMPLETE)
    return [
        scores.of_table(table),
        scores.of_table(table.asking(scale="probability", target=0)),
        scores.of_table(complete.asking(scale="raw", target=1)),
        *common.gradient_cases(table),
        gradients.gradient(gaps),
        gradients.ig(gaps, 16, baseline="row", baseline_row=3),
        deeplift.deep_shap(gaps),
        *common.smoothing_cases(
            gaps, "ig", "deeplift", "expected-ig", "gradient-shap", "deep-shap", samples=1024
        ),
        *common.shapley_cases(table),
        shapley.exact(gaps),
        shapley.exact_in_groups(table, GROUPS),
        *shapley.estimates(table, kernel=256, permutation=96),
        masking.occlusion_of_parts(table),
        masking.occlusion_of_parts(gaps, baseline="median"),
        *effect_cases(table, complete),
    ]


def relu_mlp() -> list[Case]:
    return fixture("relu-mlp")


def smooth_mlp() -> list[Case]:
    folder = FIXTURES / "smooth-mlp"
    complete = open_table(folder, background=COMPLETE)
    nearby = open_table(folder, data=COMPLETE, background=INPUTS / "nearby.csv")
    return [
        *fixture("smooth-mlp"),
        deeplift.near_baseline(nearby, baseline="row", baseline_row=1),
        *common.lime_cases(complete, 1.5, discretise="quartile"),
        *common.lime_cases(complete, 1.5, discretise="decile"),
        *common.lime_cases(complete, 1.5, discretise="none"),
    ]


def shipped(name: str) -> list[Case]:
    table = open_table(SHIPPED / name, row=3)
    numbers = [field["name"] for field in table.fields if not is_category(field)]
    complete = [number for number in numbers if not table.data[number].hasnans]
    first, second = sorted(complete, key=lambda number: -table.data[number].nunique())[:2]
    return [
        scores.of_table(table),
        gradients.ig(table, 32),
        gradients.ig(table, None),
        gradients.expected_ig(table, 8),
        deeplift.deep_shap(table),
        masking.occlusion_of_parts(table),
        effects.dependence(table, "pdp", first),
        effects.dependence(table, "ice", second, points=10),
        effects.ale(table, first),
        effects.ale_surface(table, first, second),
        effects.buckets(table, first),
    ]
