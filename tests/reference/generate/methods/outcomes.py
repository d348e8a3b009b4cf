"""Outcomes and the logistic benchmark, from scikit-learn, statsmodels and SciPy."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import ks_2samp, norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from statsmodels.stats.proportion import proportion_confint

from ..cases import Case, Json, close, equal, within
from ..subjects.table import Table, encode_field, is_category, level_values

Z = norm.ppf(0.975)


def cell(table: str, row: str, column: int, part: str = "value") -> str:
    """The path of a study's cell. `row` is an id, or `*` for every row."""
    return f"tables.@{table}.rows.{row if row == '*' else '@' + row}.cells.{column}.{part}"


def analysis(method: str, features: tuple[str, ...] = (), **settings: object) -> Json:
    asked: Json = {"command": "validate", "method": method, "settings": settings}
    return asked | ({"features": list(features)} if features else {})


def bands(values: pd.Series, count: int) -> pd.Series:
    """Equal shares, with edges at values of the data."""
    edges = np.nanquantile(values, np.arange(1, count) / count, method="inverted_cdf")
    return pd.cut(values, [-np.inf, *np.unique(edges), np.inf], labels=False)


def design(table: Table) -> pd.DataFrame:
    """Standardised numbers with a flag for gaps, and every level but the commonest."""
    terms = {}
    for field, column in zip(table.fields, table.rows.T, strict=True):
        name, empty = field["name"], np.isnan(column)
        if is_category(field):
            commonest = pd.Series(column).mode()[0]
            for at, level in enumerate(level_values(field)):
                if at != commonest and (column == at).any():
                    terms[f"{name}={level}"] = column == at
        else:
            number = encode_field(field, column)[:, 0]
            standard = (number - number[~empty].mean()) / number[~empty].std()
            terms[name] = np.where(empty, 0, standard)
        if empty.any():
            terms[f"{name}="] = empty
    return pd.DataFrame(terms).astype(float)


def held_out_chances(table: Table) -> np.ndarray:
    outcomes = table.data[table.label]
    folds = PredefinedSplit(outcomes.groupby(outcomes).cumcount() % 5)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    return cross_val_predict(model, design(table), outcomes, cv=folds, method="predict_proba")[:, 1]


def wins(outcomes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For every pair of a case with the outcome and one without."""
    return (np.sign(scores[outcomes == 1, None] - scores[outcomes == 0]) + 1) / 2


def delong_error(pairs: np.ndarray) -> float:
    sides = [pairs.mean(axis=axis) for axis in (0, 1)]
    return float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides)))


def benchmark(table: Table) -> Case:
    outcomes, terms = table.data[table.label].to_numpy(), design(table)
    one_sided = [
        name for name in terms if "=" in name and len(set(outcomes[terms[name] == 1])) == 1
    ]
    every = sm.add_constant(terms).rename(columns={"const": "(intercept)"})
    fit = sm.Logit(outcomes, every.drop(columns=one_sided)).fit(disp=False, tol=1e-12)
    factors = np.diag(np.linalg.inv(terms.drop(columns=one_sided).corr()))
    inflation = pd.Series(factors, fit.params.index[1:])
    checks = [equal("tables.@coefficients.rows.*.id", list(every))]
    for column, part, values in [
        (2, "value", fit.params),
        (2, "error", fit.bse),
        (3, "value", np.exp(fit.params)),
        (4, "value", fit.tvalues),
        (5, "value", fit.pvalues),
        (6, "value", inflation),
    ]:
        expected = values.reindex(every.columns).to_numpy()
        checks.append(close(cell("coefficients", "*", column, part), expected, 1e-6))
    for name in (field["name"] for field in table.fields):
        own = [term.split("=")[0] == name for term in fit.params.index]
        if any(own):
            test = fit.wald_test(np.eye(len(own))[own], scalar=True)
            checks.append(close(cell("wald", name, 1), [test.statistic], 1e-5))
            checks.append(within(cell("wald", name, 3), test.pvalue, 1e-6))
    cox_snell = 1 - np.exp(-fit.llr / fit.nobs)
    chances, scores = held_out_chances(table), table.predict(table.rows)
    lead = wins(outcomes, scores) - wins(outcomes, chances)
    for row, value in {
        "mcfadden": fit.prsquared,
        "cox_snell": cox_snell,
        "nagelkerke": cox_snell / (1 - np.exp(2 * fit.llnull / fit.nobs)),
        "log_likelihood": fit.llf,
        "likelihood_ratio": fit.llr,
        "auc": roc_auc_score(outcomes, chances),
    }.items():
        checks.append(close(cell("fit", row, 1), [value], 1e-5))
    checks.append(within(cell("fit", "lead", 1), lead.mean(), 1e-5))
    checks.append(within(cell("fit", "lead", 1, "error"), delong_error(lead), 1e-5))
    return Case(analysis("benchmark"), "statsmodels Logit, scikit-learn", checks, table.files)


def wilson(flags: pd.Series) -> tuple[float, float]:
    return proportion_confint(flags.sum(), len(flags), method="wilson")


def summary(row: str, outcomes: np.ndarray, chances: np.ndarray) -> list[Json]:
    auc = roc_auc_score(outcomes, chances)
    reach = Z * delong_error(wins(outcomes, chances)) / (auc * (1 - auc))
    slope = sm.Logit(outcomes, sm.add_constant(logit(chances))).fit(disp=False)
    expected = [
        (1, "value", auc),
        (1, "interval", expit(logit(auc) + np.array([-reach, reach]))),
        (2, "value", ks_2samp(chances[outcomes == 1], chances[outcomes == 0]).statistic),
        (3, "value", chances.mean()),
        (4, "interval", wilson(pd.Series(outcomes))),
        (5, "value", slope.params[1]),
        (5, "interval", slope.conf_int()[1]),
        (6, "value", brier_score_loss(outcomes, chances)),
    ]
    return [within(cell("summary", row, at, part), value, 2e-5) for at, part, value in expected]


def outcomes(table: Table, group: str) -> Case:
    """`group` is a column of texts that the model does not score."""
    rows = pd.DataFrame({"outcome": table.data[table.label], "group": table.data[group]})
    rows["model"], rows["benchmark"] = expit(table.predict(table.rows)), held_out_chances(table)
    checks = []
    for name, calibration in (("model", "calibration"), ("benchmark", "benchmark-calibration")):
        checks += summary(name, rows["outcome"].to_numpy(), rows[name].to_numpy())
        banded = rows.groupby(bands(rows[name], 10))
        checks.append(within(cell(calibration, "*", 2), banded[name].mean(), 1e-5))
        checks.append(within(cell(calibration, "*", 3), banded["outcome"].mean(), 1e-6))
    for label, own in rows.groupby("group"):
        expected = [
            (1, "value", len(own)),
            (2, "value", roc_auc_score(own["outcome"], own["model"])),
            (3, "value", roc_auc_score(own["outcome"], own["benchmark"])),
            (5, "value", own["model"].mean()),
            (6, "interval", wilson(own["outcome"])),
            (7, "interval", wilson(own["model"] >= table.output["cutoff"])),
        ]
        for at, part, value in expected:
            checks.append(within(cell(f"group:{group}", str(label), at, part), value, 2e-5))
    source = "scikit-learn, statsmodels, SciPy, and DeLong's errors from every pair"
    return Case(analysis("outcomes", (group,)), source, checks, table.files)
