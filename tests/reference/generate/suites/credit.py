"""The analyses of a model's outcomes and of what it relies on."""

from ..cases import Case
from ..folders import FIXTURES, SHIPPED
from ..methods import outcomes, reliance
from ..subjects.table import open_table


def taiwan() -> list[Case]:
    table = open_table(SHIPPED / "taiwan")
    return [outcomes.benchmark(table), outcomes.outcomes(table, "SEX")]


def mortgage() -> list[Case]:
    table = open_table(SHIPPED / "mortgage")
    return [
        outcomes.benchmark(table),
        reliance.information_values(table, "status", "gender", "remaining_principal"),
        reliance.missing(table, "gender", "age"),
        reliance.drift(table, "origination_date", reference=3),
        reliance.pdp_against_ale(table, "remaining_principal"),
    ]


def smooth_mlp() -> list[Case]:
    return [reliance.permutation(open_table(FIXTURES / "smooth-mlp"))]
