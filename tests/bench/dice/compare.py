"""Counterfactuals beside DiCE's, on the same model, rows and constraints.

Run from the repository's root, after `./x build cli`: compare.py MODEL [ROWS] [METHOD]
docs/applicant.md describes the method.
"""

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import dice_ml
import numpy as np
import pandas as pd
from raiutils.exceptions import UserConfigValidationException
from safetensors.numpy import load_file
from scipy.special import erf, expit

Json = dict[str, Any]
TAIL = 0.01


class Lender:
    """A shipped network in NumPy. It also declines any row that breaks a link."""

    def __init__(self, folder: Path) -> None:
        self.manifest = json.loads((folder / "manifest.json").read_text())
        self.fields: list[Json] = self.manifest["input"]["table"]["fields"]
        self.weights = load_file(folder / "model.safetensors")
        self.listed = [field["name"] for field in self.fields if "levels" in field]
        file = pd.read_csv(folder / "sample.csv", dtype=str, keep_default_na=False)
        self.rows = file[[field["name"] for field in self.fields]].copy()
        for name in self.rows.columns.difference(self.listed):
            self.rows[name] = pd.to_numeric(self.rows[name].replace("", np.nan))
        self.applicant = self.rows.iloc[0]

    def probability(self, rows: Any) -> Any:
        columns = []
        for field in self.fields:
            cells = rows[field["name"]]
            if field["kind"] == "category":
                columns += [cells == str(level["value"]) for level in field["levels"]]
                blank = cells == ""
            else:
                blank = cells.isna()
                values = cells.astype(float).fillna(field.get("missing", {}).get("fill", 0))
                for step in field.get("steps", []):
                    if "asinh" in step:
                        values = np.arcsinh(values / step["asinh"]["scale"])
                    else:
                        values = (values - step["standardise"]["mean"]) / step["standardise"]["sd"]
                columns.append(values)
            if field.get("missing", {}).get("flag"):
                columns.append(blank)
        x = np.column_stack(columns).astype(float)
        for layer in self.manifest["network"]["layers"]:
            if layer["type"] == "dense":
                name = layer["name"]
                x = x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
            else:
                x = np.maximum(x, 0) if layer["type"] == "relu" else x * (1 + erf(x / 2**0.5)) / 2
        return expit(x[:, 0] + self.manifest["output"]["logit_offset"])

    def usual(self, name: str) -> list[float]:
        own = float(self.applicant[name])
        low, high = self.rows[name].astype(float).quantile([TAIL, 1 - TAIL])
        return [min(low, own), max(high, own)]

    def complete(self, changed: Any) -> tuple[Any, Any]:
        """The applicant with each row's changes and what follows, and whether the links hold."""
        rows = pd.DataFrame([self.applicant] * len(changed))
        rows = rows.reset_index(drop=True)
        for name in changed.columns:
            cells = changed[name].to_numpy()
            rows[name] = cells.astype(str if name in self.listed else float)
        holds = np.ones(len(rows), dtype=bool)
        for field in self.fields:
            name = field["name"]
            for link in field.get("links", []):
                ((kind, rule),) = link.items()
                own = rows[name].astype(float)
                if kind == "ratio":
                    rows[name] = (rule["times"] * rows[rule["of"]] / rows[rule["to"]]).round()
                    low, high = self.usual(name)
                    holds &= rows[name].between(low - 1, high + 1)
                    continue
                other = rows[rule["field"]]
                other_moved = other != self.applicant[rule["field"]]
                if kind == "at-most":
                    moved = other_moved | (rows[name] != self.applicant[name])
                    holds &= ~moved | (own <= other.astype(float) + rule["plus"])
                else:
                    applies = other == str(rule["level"])
                    rows[name] = own.where(~(applies & other_moved), own.clip(*rule["range"]))
                    holds &= ~applies | rows[name].between(*rule["range"])
                    holds &= (rows[name] >= self.applicant[name]) | (
                        field.get("change", {}).get("direction") != "up"
                    )
        return rows, np.asarray(holds)

    def predict_proba(self, changed: Any) -> Any:
        """Class 1 is approval, with the cut-off moved to the 0.5 that DiCE expects."""
        rows, holds = self.complete(changed)
        risk, cutoff = self.probability(rows), self.manifest["output"]["cutoff"]
        approval = holds * cutoff * (1 - risk) / (cutoff * (1 - risk) + risk * (1 - cutoff))
        return np.column_stack([1 - approval, approval])

    def predict(self, changed: Any) -> Any:
        return self.predict_proba(changed).argmax(axis=1)

    def ranges(self) -> dict[str, list[Any]]:
        """What each changeable field may become for this applicant, their own value included."""
        ranges: dict[str, list[Any]] = {}
        for field in self.fields:
            name, change = field["name"], field.get("change")
            own = self.applicant[name]
            if change is None or pd.isna(own) or own == "":
                continue
            values: list[Any]
            if name in self.listed:
                levels = [str(level["value"]) for level in field["levels"]]
                at = levels.index(own)
                onward = {"up": levels[at:], "down": levels[: at + 1], "any": levels}
                allowed = [own, *map(str, change.get("to", levels))]
                # DiCE refuses a level that its data lacks.
                seen = set(self.rows[name])
                values = [it for it in onward[change["direction"]] if it in allowed and it in seen]
            else:
                low, high = self.usual(name)
                spans = {"up": [own, high], "down": [low, own], "any": [low, high]}
                values = [int(bound) for bound in spans[change["direction"]]]
            if len(set(values)) > 1:
                ranges[name] = values
        return ranges


def with_dice(lender: Lender, method: str) -> list[int]:
    """The number of fields that each valid counterfactual changes."""
    ranges = lender.ranges()
    if not ranges:
        return []
    amounts = [name for name in ranges if name not in lender.listed]
    frame = lender.rows[list(ranges)].dropna().astype(dict.fromkeys(amounts, int))
    query = pd.DataFrame([lender.applicant[list(ranges)]]).astype(frame.dtypes)
    data = dice_ml.Data(
        dataframe=frame.assign(approved=np.arange(len(frame)) % 2),
        continuous_features=amounts,
        outcome_name="approved",
    )
    dice = dice_ml.Dice(data, dice_ml.Model(model=lender, backend="sklearn"), method=method)
    # Its default for amounts steps back one unit at a time, and takes minutes.
    options: Json = {"posthoc_sparsity_algorithm": "binary"}
    if method == "random":
        options["random_seed"] = 0
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            found = dice.generate_counterfactuals(
                query, total_CFs=3, desired_class=1, permitted_range=ranges, **options
            ).cf_examples_list[0]
    except UserConfigValidationException as error:
        if "No counterfactuals found" not in str(error):
            raise
        return []
    # Its own pass for sparsity counts wherever the result is still approved.
    for table in [found.final_cfs_df_sparse, found.final_cfs_df]:
        if table is not None and len(table) > 0:
            table = table[list(ranges)].astype(frame.dtypes)
            valid = table[lender.predict(table) == 1]
            if len(valid) > 0:
                return [int(count) for count in (valid != query.iloc[0]).sum(axis=1)]
    return []


def main(model: str, count: str = "100", method: str = "random") -> None:
    command = f"target/release/rushlight reasons {model} --json --set second_opinions=false"
    lines = subprocess.run(command.split(), check=True, capture_output=True).stdout.splitlines()
    results = [json.loads(line)["result"] for line in lines]
    lender = Lender(Path("models") / model)
    gap = np.abs(lender.probability(lender.rows) - [it["probability"] for it in results]).max()
    assert gap < 1e-4, f"the two sides' scores differ by {gap}"

    declined = [row for row, result in enumerate(results) if result["declined"]]
    rows = declined[:: max(1, len(declined) // int(count))][: int(count)]
    ours, theirs = [], []
    for row in rows:
        lender.applicant = lender.rows.iloc[row]
        ways = results[row]["counterfactuals"]
        ours.append([len(way["changes"]) - len(way.get("linked", [])) for way in ways])
        theirs.append(with_dice(lender, method))
    helped = sum(bool(results[row]["counterfactuals"]) for row in declined)
    print(f"{model}: {helped} of all {len(declined)} declined rows get one from Rushlight")
    shared = [at for at in range(len(rows)) if ours[at] and theirs[at]]
    for name, sizes in [("Rushlight", ours), (f"DiCE ({method})", theirs)]:
        fewest = np.mean([min(sizes[at]) for at in shared])
        mean = np.mean([np.mean(sizes[at]) for at in shared])
        print(
            f"  {name}: {sum(map(bool, sizes))} of {len(rows)} rows; where both find one, "
            f"the smallest changes {fewest:.2f} fields and the average one {mean:.2f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
