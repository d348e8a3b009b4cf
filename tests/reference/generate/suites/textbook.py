"""The figures printed in the textbook chapter that docs/methods.md cites, on the f32 hub models."""

import shap
import torch

from ..cases import EXACT_TOLERANCE, Case, within
from ..methods import attention, scores
from ..subjects.text import from_hugging_face, open_text
from .texts import AWKWARD

BASE = "distilbert/distilbert-base-uncased"
SST2 = f"{BASE}-finetuned-sst-2-english"

ROLLOUT_TEXT = "I will use this loan to pay off credit-card debt with high interest rates."
ROLLOUT = {"[SEP]": 0.294520, "[CLS]": 0.275316, ".": 0.087815, "to": 0.029288, "this": 0.029175}

PARTITION_TEXT = "I will use this loan to consolidate medical debt after an ER visit."
PARTITION_REFERENCE = 0.416328
PARTITION = [
    *(0, -0.051492, 0.045895, -0.088901, -0.024892, -0.046662, -0.005749, -0.036641),
    *(-0.026098, -0.027955, -0.043587, -0.013479, -0.076915, 0.005037, -0.020683, 0),
]


def rollout() -> list[Case]:
    text = open_text(from_hugging_face(f"hf:{BASE}", BASE, torch.float32), ROLLOUT_TEXT, "token")
    tokens = text.names or []
    printed = [within(f"parts.{tokens.index(t)}.attribution", v) for t, v in ROLLOUT.items()]
    return [
        text.case(text.request("rollout", {}), "the textbook's figures", *printed),
        attention.attention(text, layer=1, head=12),
    ]


def partition() -> list[Case]:
    model = from_hugging_face(f"hf:{SST2}", SST2, torch.float32)
    text = open_text(model, PARTITION_TEXT, "token").asking(target="POSITIVE", scale="probability")
    tree = shap.maskers.Text(model.tokenizer).clustering(PARTITION_TEXT)[:, :2].astype(int).tolist()
    figures = text.case(
        # 500 is shap's default budget.
        text.request("partition-shap", {"tree": tree}, 500),
        "the textbook's figures",
        within("parts.*.attribution", PARTITION, EXACT_TOLERANCE),
        within("reference_score", PARTITION_REFERENCE),
    )
    return [scores.of_texts(text.asking(scale="logit"), AWKWARD), figures]
