"""scikit-learn models and pipelines, through skl2onnx."""

from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, neural_network, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from .common import TableSuite, applicants, follow_recipe, numbers
from .shapley import add_exact_shap, add_tree_shap


def fitted(name: str, model: Any, rows: Any, outcomes: Any, data: str = "numbers") -> TableSuite:
    follow_recipe("scikit-learn", name, model=model.fit(rows, outcomes), X=rows)
    return TableSuite(name, rows, data)


def export_pipelines() -> None:
    table, defaulted = applicants(holes=True)

    def encoder() -> Any:
        amounts = make_pipeline(SimpleImputer(strategy="median"), preprocessing.StandardScaler())
        filled = SimpleImputer(missing_values="", strategy="most_frequent")
        return make_column_transformer(
            (amounts, ["income", "debt"]),
            (preprocessing.MinMaxScaler(), ["age", "ratio"]),
            (preprocessing.OneHotEncoder(sparse_output=False, drop="first"), ["late"]),
            (make_pipeline(filled, preprocessing.OneHotEncoder(sparse_output=False)), ["job"]),
            (preprocessing.OrdinalEncoder(), ["home"]),
        )

    logistic = make_pipeline(encoder(), linear_model.LogisticRegression())
    suite = fitted("sklearn-logistic", logistic, table, np.where(defaulted, "Bad", "Good"), "raw")
    encoded = logistic[0].transform(table[:40])
    terms = (encoded[:3] - encoded[-8:].mean(0)) * logistic[1].coef_[0]
    for row, values in enumerate(np.add.reduceat(terms, [0, 1, 2, 3, 4, 7, 10], axis=1)):
        suite.explains("ig", row, "weight x (value - mean)", values[[0, 1, 2, 4, 3, 5, 6]])
    suite.scores("logit").write()

    network = neural_network.MLPClassifier((8,), max_iter=60, random_state=0)
    suite = fitted("sklearn-mlp", make_pipeline(encoder(), network), table, defaulted, "raw")
    add_exact_shap(suite, "exact-shap")
    suite.scores("logit").write()

    trees = ensemble.GradientBoostingClassifier(n_estimators=12, random_state=0)
    suite = fitted("sklearn-boosted", make_pipeline(encoder(), trees), table, defaulted, "raw")
    add_exact_shap(suite, "tree-shap")
    suite.scores("logit").write()


def export_with_gaps() -> None:
    trees = ensemble.HistGradientBoostingClassifier(max_iter=6, max_leaf_nodes=12)
    suite = fitted("sklearn-gaps", trees, *numbers(holes=True), "holes")
    add_exact_shap(suite, "tree-shap")
    suite.scores("logit").write()


def export() -> None:
    export_with_gaps()
    export_pipelines()
    rows, defaulted = numbers()
    grades = defaulted + (rows[:, 3] > 1)
    amounts = rows @ np.arange(5, dtype=np.float32)

    bins = preprocessing.KBinsDiscretizer(4, encode="onehot-dense")
    scorecard = make_pipeline(bins, linear_model.LogisticRegression())
    suite = fitted("sklearn-binned", scorecard, rows, defaulted)
    add_exact_shap(suite, "exact-shap")
    suite.scores("logit").write()
    grader = make_pipeline(preprocessing.RobustScaler(), linear_model.LogisticRegression())
    fitted("sklearn-three-classes", grader, rows, grades).scores("logit").write()
    fitted("sklearn-ridge", linear_model.Ridge(), rows, amounts).scores("raw", "raw").write()
    network = neural_network.MLPRegressor(hidden_layer_sizes=(6,), max_iter=40, random_state=0)
    fitted("sklearn-mlp-regressor", network, rows, amounts).scores("raw", "raw").write()
    for method in ("sigmoid", "isotonic"):
        calibrated = CalibratedClassifierCV(linear_model.LogisticRegression(), method=method, cv=2)
        fitted(f"sklearn-{method}", calibrated, rows, defaulted).scores("probability").write()

    forests = {
        "forest": (ensemble.RandomForestClassifier, defaulted, "probability"),
        "forest-three-classes": (ensemble.ExtraTreesClassifier, grades, "probability"),
        "forest-regressor": (ensemble.RandomForestRegressor, amounts, "raw"),
    }
    for name, (kind, outcomes, scale) in forests.items():
        forest = kind(3, max_leaf_nodes=None if outcomes is defaulted else 40, random_state=0)
        suite = fitted(f"sklearn-{name}", forest, rows, outcomes)
        add_tree_shap(suite, forest, **({"target": 2} if outcomes is grades else {}))
        suite.scores(scale, scale).write()
