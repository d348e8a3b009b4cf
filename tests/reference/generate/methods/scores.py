"""Scores, from PyTorch."""

from ..cases import Case, Json, within
from ..subjects.subject import Subject
from ..subjects.table import Table
from ..subjects.text import Text


def score_request(subject: Subject, case: Json) -> Json:
    options = {k: v for k, v in subject.base_request.items() if k in ("target", "scale")}
    return {"command": "score", "input": case, **options}


def of_table(table: Table) -> Case:
    expected = table.predict(table.rows)
    check = (
        within("scores.*", expected) if len(expected) <= 500 else within("scores.*9", expected[::9])
    )
    return Case(score_request(table, {}), "PyTorch", [check], table.files)


def of_image(image: Subject) -> Case:
    probabilities = image.score.logits(image.network(image.point)).softmax(dim=1)[0]
    checks = [
        within("scores.*", image.scores(image.point)),
        within("classes.*.probability", probabilities.sort(descending=True).values[:5].numpy()),
    ]
    return Case(score_request(image, {}), "PyTorch", checks, image.files)


def of_texts(text: Text, texts: list[str]) -> Case:
    check = within("scores.*", text.text_scores(texts))
    return Case(score_request(text, {"texts": texts}), "transformers", [check])
