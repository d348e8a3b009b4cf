"""Shapley and Owen values, from shap."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import shap
import torch
from scipy.cluster.hierarchy import linkage

from .. import engine
from ..cases import Case, Json, close, equal
from ..subjects.subject import Subject
from ..subjects.table import Table
from ..subjects.text import TextModel, open_text
from .deeplift import ADDS_UP

Game = tuple[Callable[[np.ndarray], np.ndarray], np.ndarray, np.ndarray]
EVERY_COALITION = 10**6
ON_OWN_TREE = "shap Partition, on the engine's tree"


def game(subject: Subject, settings: Json) -> Game:
    """A function, its background and the case. shap masks a table's raw fields itself."""
    if isinstance(subject, Table) and "groups" not in settings:
        return subject.predict, subject.background_rows, subject.row[None]
    return game_of_switches(subject, settings)


def game_of_switches(subject: Subject, settings: Json) -> Game:
    ones = np.ones((1, subject.part_count))
    return lambda kept: subject.coalition_scores(kept, settings), 0 * ones, ones


def exact_values(subject: Subject, settings: Json) -> np.ndarray:
    function, background, case = game(subject, settings)
    masker = shap.maskers.Independent(background, max_samples=len(background))
    return shap.ExactExplainer(function, masker)(case, max_evals=EVERY_COALITION).values[0]


def additive(subject: Subject, request: Json, source: str, *checks: Json) -> Case:
    reference = subject.compared_with(subject.stand_ins(request["settings"]))
    return subject.case(request, source, *checks, reference, ADDS_UP)


def exact(subject: Subject, **settings: Any) -> Case:
    values = exact_values(subject, settings)
    checks = [subject.close(values)]
    if "segmentation" in subject.base_request.get("settings", {}):
        segments = subject.owners[0, 0].flatten().numpy()
        checks += [equal("segments", segments.tolist()), close("map.values.*", values[segments])]
    return additive(subject, subject.request("exact-shap", settings), "shap Exact", *checks)


def exact_in_groups(table: Table, groups: list[list[str]]) -> Case:
    group_of = {name: index for index, group in enumerate(groups) for name in group}
    owners = torch.tensor([group_of[field["name"]] for field in table.fields])[table.owners]
    return exact(replace(table, owners=owners, names=None), groups=groups)


def estimates(subject: Subject, **budgets: int) -> list[Case]:
    """Each sampled method, at its budget and then left to stop by itself."""
    check = subject.sampled(exact_values(subject, {}))
    return [
        additive(subject, subject.request(f"{name}-shap", {}, samples), "shap Exact", check)
        for name, budget in budgets.items()
        for samples in (budget, None)
    ]


def kernel_in_full(subject: Subject) -> Case:
    function, background, case = game(subject, {})
    samples = 2**subject.part_count
    explainer = shap.KernelExplainer(function, background)
    values = explainer.shap_values(case, nsamples=samples, l1_reg=False, silent=True)[0]
    request = subject.request("kernel-shap", {}, samples)
    return additive(subject, request, "shap Kernel", subject.sampled(values))


def owen_values(subject: Subject, merges: list[list[int]]) -> np.ndarray:
    sizes = [1] * subject.part_count
    for left, right in merges:
        sizes.append(sizes[left] + sizes[right])
    counts = sizes[subject.part_count :]
    clustering = np.column_stack([merges, counts, counts]).astype(float)
    # On the raw rows of these tables, shap's Partition values do not add up.
    function, background, case = game_of_switches(subject, {})
    masker = shap.maskers.Partition(background, len(background), clustering)
    explainer = shap.PartitionExplainer(function, masker)
    return explainer(case, max_evals=EVERY_COALITION, silent=True).values[0]


def partition_on_given_tree(subject: Subject) -> Case:
    """The tree is uneven and joins parts that are not neighbours."""
    places = np.random.default_rng(0).random((subject.part_count, 2))
    merges = linkage(places, "average")[:, :2].astype(int).tolist()
    request = subject.request("partition-shap", {"tree": merges}, 4096)
    return additive(subject, request, "shap Partition", subject.close(owen_values(subject, merges)))


def own_tree(subject: Subject, request: Json) -> list[list[int]]:
    nodes = engine.result(subject.model, request, subject.files)["workings"]["tree"]
    merges: list[list[int]] = []

    def number(node: Json) -> int:
        if node["children"] is None:
            return node["part"]
        merges.append([number(nodes[child]) for child in node["children"]])
        return subject.part_count + len(merges) - 1

    root = number(nodes[0])
    # A part that hiding cannot change is left out of the tree. Where it joins makes no difference.
    for part in set(range(subject.part_count)) - {node["part"] for node in nodes}:
        merges.append([root, part])
        root = subject.part_count + len(merges) - 1
    return merges


def partition_on_own_tree(subject: Subject) -> Case:
    request = subject.request("partition-shap", {}, 4096)
    check = subject.close(owen_values(subject, own_tree(subject, request)))
    return additive(subject, request, ON_OWN_TREE, check)


def partition_by_phrase(model: TextModel, text: str) -> Case:
    words, phrases = open_text(model, text), open_text(model, text, "phrase")
    request = words.request("partition-shap", {}, 4096)
    values = owen_values(words, own_tree(words, request))
    phrase_of = dict(
        zip(*(one.owners[0, 1:-1, 0].tolist() for one in (words, phrases)), strict=True)
    )
    totals = close("phrases.*.attribution", np.bincount(list(phrase_of.values()), values))
    return additive(words, request, ON_OWN_TREE, totals, equal("phrases.*.span", phrases.spans))
