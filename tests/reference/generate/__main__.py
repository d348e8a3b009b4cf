"""Writes the test models, then the case file of each model that is named, or of all."""

import argparse
from collections.abc import Callable
from functools import partial

from . import cases, fixtures
from .folders import FIXTURES, INPUTS, from_root
from .suites import credit, explanations, images, tables, textbook, texts

SUITES: dict[str, Callable[[], list[cases.Case]]] = {
    "relu-mlp": tables.relu_mlp,
    "smooth-mlp": tables.smooth_mlp,
    "pooled-cnn": images.pooled_cnn,
    "smooth-cnn": images.smooth_cnn,
    "large-cnn": images.large_cnn,
    "linear-image": images.linear_image,
    "tiny-bert": texts.tiny_bert,
    "tiny-bert-hf": texts.tiny_bert_hf,
    "taiwan": partial(tables.shipped, "taiwan"),
    "taiwan-all-fields": partial(tables.shipped, "taiwan-all-fields"),
    "mortgage": partial(tables.shipped, "mortgage"),
    "taiwan-credit": credit.taiwan,
    "mortgage-credit": credit.mortgage,
    "smooth-mlp-credit": credit.smooth_mlp,
    "smooth-mlp-explanations": explanations.smooth_mlp,
    "smooth-cnn-explanations": explanations.smooth_cnn,
    "tiny-bert-explanations": explanations.tiny_bert,
    "collateral": images.collateral,
    "resnet18": images.resnet18,
    "narrative": partial(texts.shipped, "narrative"),
    "sentiment": texts.sentiment,
    "textbook-rollout": textbook.rollout,
    "textbook-partition": textbook.partition,
}
HUB_MODELS = {
    "textbook-rollout": f"hf:{textbook.BASE}",
    "textbook-partition": f"hf:{textbook.SST2}",
}


def model_of(suite: str) -> str:
    suite = suite.removesuffix("-credit").removesuffix("-explanations")
    return (
        from_root(FIXTURES / suite) if (FIXTURES / suite).is_dir() else HUB_MODELS.get(suite, suite)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SUITES))
    names = parser.parse_args().names or list(SUITES)
    if unknown := set(names) - set(SUITES):
        parser.error(f"no such model: {', '.join(unknown)}")
    INPUTS.mkdir(exist_ok=True)
    fixtures.write()
    for name in names:
        suite = SUITES[name]()
        cases.write(name, model_of(name), suite)
        print(f"{name}: {len(suite)} cases", flush=True)


if __name__ == "__main__":
    main()
