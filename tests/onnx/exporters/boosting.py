"""XGBoost and LightGBM, through onnxmltools, with missing values."""

import lightgbm
import pandas as pd
import xgboost

from .common import NUMBERS, TableSuite, follow_recipe, numbers
from .shapley import add_exact_shap, add_tree_shap


def export() -> None:
    rows, defaulted = numbers(holes=True)
    grades = defaulted + (rows[:, 3] > 1)
    amounts = numbers()[0].sum(1)
    named = pd.DataFrame(rows, columns=NUMBERS)
    tools = {
        "XGBoost": (xgboost.XGBClassifier, xgboost.XGBRegressor, {"max_depth": 4}),
        "LightGBM": (
            lightgbm.LGBMClassifier,
            lightgbm.LGBMRegressor,
            {"num_leaves": 12, "verbose": -1},
        ),
    }
    for tool, (classifier, regressor, options) in tools.items():
        for suffix, outcomes in {
            "": defaulted,
            "-three-classes": grades,
            "-regressor": amounts,
        }.items():
            name, regresses = tool.lower() + suffix, outcomes is amounts
            kind = regressor if regresses else classifier
            model = kind(n_estimators=4 if suffix else 12, n_jobs=1, **options).fit(named, outcomes)
            follow_recipe(tool, name, model=model)
            suite = TableSuite(name, rows, "holes")
            if outcomes is not grades:
                add_exact_shap(suite, "tree-shap", logit=not regresses)
            suite.scores(*(("raw", "raw") if regresses else ("logit", "probability"))).write()

    rows = numbers()[0]
    model = lightgbm.LGBMClassifier(n_estimators=8, num_leaves=12, n_jobs=1, verbose=-1)
    follow_recipe("LightGBM", "lightgbm-complete", model=model.fit(rows, defaulted))
    suite = TableSuite("lightgbm-complete", rows, "numbers")
    add_tree_shap(suite, model)
    suite.scores("logit").write()

    rows = rows.copy()
    rows[:, 2] *= 16
    model.set_params(min_data_per_group=5, cat_smooth=1).fit(
        rows, defaulted, categorical_feature=[2, 3]
    )
    follow_recipe("LightGBM", "lightgbm-categories", model=model)
    suite = TableSuite("lightgbm-categories", rows, "whole")
    add_exact_shap(suite, "tree-shap")
    suite.scores("logit").write()
