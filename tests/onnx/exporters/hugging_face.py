"""Tiny BERT and DistilBERT folders as transformers saves them, with its own scores."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from captum.attr import IntegratedGradients
from generate.cases import Case, close, within, write

from .common import MODELS

VOCABULARY = Path("tests/reference/models/tiny-bert/vocab.txt")
TEXT = "I was never late, but the Loan is unpaid."
SHARED = {"vocab_size": len(VOCABULARY.read_text().splitlines()), "max_position_embeddings": 24}
BERT = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 12}
DISTILBERT = {"dim": 8, "n_layers": 2, "n_heads": 2, "hidden_dim": 12}


def save(name: str, config: Any, precision: Any, with_json: bool, scale: str) -> None:
    folder = MODELS / name
    shutil.rmtree(folder, ignore_errors=True)
    classifier = transformers.AutoModelForSequenceClassification
    model = classifier.from_config(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.3)
    model.to(precision).save_pretrained(folder)
    shutil.copy(VOCABULARY, folder)
    tokenizer = transformers.BertTokenizer.from_pretrained(folder)
    if with_json:
        tokenizer.save_pretrained(folder)
        (folder / VOCABULARY.name).unlink()

    model = classifier.from_pretrained(folder, dtype=torch.float32).eval()
    ids = tokenizer(TEXT, return_tensors="pt").input_ids
    logits = model(ids).logits[0].detach()
    request = {"input": {"text": TEXT}, "target": max(len(logits) - 1, int(scale != "raw"))}
    score = logits[-1].sigmoid() if scale == "probability" else logits[-1]
    cases = [Case({**request, "command": "score"}, "transformers", [within("scores", [score])])]
    if scale == "logit":
        masked = ids.clone()
        masked[0, 1:-1] = tokenizer.mask_token_id
        ends = [model.get_input_embeddings()(tokens).detach() for tokens in (ids, masked)]
        path = IntegratedGradients(lambda words: model(inputs_embeds=words).logits[:, -1])
        values = path.attribute(*ends, n_steps=256).sum(-1)[0].detach()
        request |= {
            "command": "explain",
            "method": "ig",
            "samples": 256,
            "settings": {"unit": "token"},
        }
        cases.append(Case(request, "Captum", [close("parts.*.attribution", values)]))
    write(f"hf-{name}", str(folder), cases)


def export() -> None:
    torch.manual_seed(0)

    def bert(**more: Any) -> Any:
        return transformers.BertConfig(**SHARED, **BERT, **more)

    save("bert-five-labels", bert(num_labels=5, layer_norm_eps=1e-2), torch.float32, True, "logit")
    save("bert-bf16", bert(num_labels=1), torch.bfloat16, False, "logit")
    save("bert-regressor", bert(num_labels=1, problem_type="regression"), torch.half, False, "raw")
    many = {"num_labels": 3, "problem_type": "multi_label_classification"}
    config = transformers.DistilBertConfig(**SHARED, **DISTILBERT, **many)
    save("distilbert-f16", config, torch.half, True, "probability")
