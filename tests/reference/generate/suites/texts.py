"""Text models. Every text is a sample written for these tests."""

import torch

from .. import engine
from ..cases import EXACT_TOLERANCE, Case, slow
from ..folders import FIXTURES, from_root
from ..methods import attention, deeplift, gradients, masking, scores, shapley
from ..subjects.text import TextModel, from_hugging_face, from_manifest, open_text
from . import common

# Relevance divides by sums that nearly cancel. On DistilBERT, PyTorch's own f32 values are up to
# 2e-3 of the largest away from its f64 ones.
FULL_SIZE_RELEVANCE = 1e-2

SENTENCE = "Late repayments once, but I never missed rent again."
THREE_PHRASES = "I lost my job, the rent was late. Never again!"
AWKWARD = [
    "debt",
    "late once but never late again",
    "Café fees😀 for Zoë, 债务",
    'income <!-- low --> a<b "x"',
    "I paid my [MASK] late.",
    "the rent was late\tand\nthe card debt is high, " * 3,
]
REVIEWS = [
    "I have never missed a payment.",
    "My business failed and I lost everything.",
    "The new job pays well and I love it.",
    "This loan has been a terrible burden.",
    "We are proud of our excellent credit history.",
    "I am drowning in medical bills.",
    "The bank was helpful and quick.",
    "My landlord raised the rent again, sadly.",
    "Sales are growing and customers are happy.",
    "The car broke down and repairs are awful.",
    "I am confident that I can repay early.",
    "Nobody answered my calls for weeks.",
    "Our savings give us real peace of mind.",
    "The fees are unfair and far too high.",
    "It was not a bad year at all.",
    "I regret borrowing so much money.",
]


def attention_cases(model: TextModel, sentence: str, relevance_tolerance: float) -> list[Case]:
    words, tokens = open_text(model, sentence), open_text(model, sentence, "token")
    return [
        attention.attention(words),
        attention.attention(tokens, layer=2, head=3),
        attention.rollout(words),
        attention.rollout(tokens),
        attention.gradient_rollout(tokens),
        attention.gradient_rollout(words.asking(target=0, scale="probability")),
        attention.chefer(tokens, relevance_tolerance),
        attention.chefer(words.asking(target=0), relevance_tolerance),
    ]


def fixture(model: TextModel) -> list[Case]:
    words, tokens = open_text(model, SENTENCE), open_text(model, SENTENCE, "token")
    return [
        scores.of_texts(words.asking(target=1), AWKWARD),
        *common.gradient_cases(words),
        gradients.gradient(tokens),
        gradients.input_x_gradient(tokens),
        gradients.ig(tokens, 16),
        *[gradients.ig(open_text(model, text), 16) for text in AWKWARD[:4]],
        *common.shapley_cases(words),
        shapley.exact(open_text(model, "Late repayments again", "token"), baseline="mean"),
        gradients.ig(open_text(model, THREE_PHRASES, "phrase"), 16),
        shapley.exact(open_text(model, THREE_PHRASES, "phrase")),
        shapley.partition_by_phrase(model, THREE_PHRASES),
        masking.occlusion_of_parts(words),
        masking.occlusion_of_parts(tokens, baseline="pad"),
        *attention_cases(model, SENTENCE, EXACT_TOLERANCE),
        attention.rollout(open_text(model, AWKWARD[2])),
        attention.rollout(open_text(model, AWKWARD[5], "token")),
    ]


def tiny_bert() -> list[Case]:
    folder = FIXTURES / "tiny-bert"
    model = from_manifest(from_root(folder), folder, torch.float64)
    words = open_text(model, SENTENCE)
    return [
        *fixture(model),
        *common.smoothing_cases(words, "ig", "deeplift"),
        *shapley.estimates(words, kernel=512, permutation=256),
        *common.lime_cases(words, 15),
    ]


def tiny_bert_hf() -> list[Case]:
    folder = FIXTURES / "tiny-bert-hf"
    return fixture(from_hugging_face(from_root(folder), str(folder), torch.float64))


def shipped(name: str) -> list[Case]:
    model = from_manifest(name, engine.fetched(name), torch.float64)
    words = open_text(model, REVIEWS[0])
    return [
        scores.of_texts(words, REVIEWS[:3] + AWKWARD),
        *slow([scores.of_texts(words, [" ".join(REVIEWS * 5)])]),
        gradients.ig(words, 12),
        deeplift.deeplift(words),
        masking.occlusion_of_parts(words),
        *attention_cases(model, REVIEWS[3], FULL_SIZE_RELEVANCE),
    ]


def sentiment() -> list[Case]:
    model = from_manifest("sentiment", engine.fetched("sentiment"), torch.float32)
    reviews = [open_text(model, review) for review in REVIEWS]
    return [
        *shipped("sentiment"),
        *slow([gradients.ig(reviews[0], None, converged=384)]),
        deeplift.follows_ig(reviews, steps=96, least=0.85),
    ]
