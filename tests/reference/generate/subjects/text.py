"""Texts, through the DistilBERT and the tokenizer of transformers."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from ..cases import Json
from ..networks import frozen, read_manifest, read_weights, sequential
from .subject import Subject

# Enough for texts whose phrases all end in punctuation.
PHRASE = re.compile(r"\w[^,.!]*[,.!]")


class Classifier(nn.Module):
    """From word embeddings to the head's outputs."""

    def __init__(self, encoder: transformers.DistilBertModel, head: nn.Sequential) -> None:
        super().__init__()
        encoder.set_attn_implementation("eager")
        self.encoder, self.head = encoder, head

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.head(self.encoder(inputs_embeds=embeddings).last_hidden_state[:, 0])


@dataclass
class TextModel:
    name: str
    network: Classifier
    tokenizer: transformers.PreTrainedTokenizerBase
    output: Json
    max_tokens: int
    background: list[str]

    @property
    def embeddings(self) -> Tensor:
        return self.network.encoder.embeddings.word_embeddings.weight

    def tokenise(self, text: str) -> transformers.BatchEncoding:
        return self.tokenizer(text, truncation=True, max_length=self.max_tokens)

    def embed(self, text: str) -> Tensor:
        return self.embeddings[self.tokenise(text).input_ids][None]


def from_manifest(name: str, folder: Path, dtype: torch.dtype) -> TextModel:
    manifest = read_manifest(folder)
    spec, shape = manifest["input"]["text"], manifest["network"]["distilbert"]
    weights = read_weights(folder)
    bare = {key.removeprefix("distilbert."): value for key, value in weights.items()}
    words, dim = bare["embeddings.word_embeddings.weight"].shape
    config = transformers.DistilBertConfig(
        vocab_size=words,
        dim=dim,
        hidden_dim=len(bare["transformer.layer.0.ffn.lin1.bias"]),
        max_position_embeddings=len(bare["embeddings.position_embeddings.weight"]),
        n_layers=shape["layers"],
        n_heads=shape["heads"],
    )
    encoder = transformers.DistilBertModel(config)
    encoder.load_state_dict({key: bare[key] for key in encoder.state_dict()})
    vocabulary = str(folder / spec["vocabulary"])
    return TextModel(
        name,
        frozen(Classifier(encoder, sequential(shape["head"], weights)), dtype),
        transformers.BertTokenizer(vocab=vocabulary, do_lower_case=spec["lowercase"]),
        manifest["output"],
        spec["max_tokens"],
        spec.get("background", []),
    )


def from_hugging_face(name: str, source: str, dtype: torch.dtype) -> TextModel:
    """`source` is a folder, or a repository on the hub."""
    config = transformers.AutoConfig.from_pretrained(source)
    if config.architectures == ["DistilBertForSequenceClassification"]:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(source)
        head = nn.Sequential(model.pre_classifier, nn.ReLU(), model.classifier)
        network, classes = Classifier(model.distilbert, head), list(config.id2label.values())
    else:
        encoder = transformers.AutoModel.from_pretrained(source)
        network, classes = Classifier(encoder, nn.Sequential()), []
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    longest = config.max_position_embeddings
    return TextModel(name, frozen(network, dtype), tokenizer, {"classes": classes}, longest, [])


@dataclass(kw_only=True)
class Text(Subject):
    text_model: TextModel
    text: str
    spans: list[list[int] | None]

    def sensitivity(self, gradients: Tensor) -> Tensor:
        norms = gradients.norm(dim=2, keepdim=True)
        return norms.expand_as(gradients) / gradients.shape[2]

    def per_token(self, values: Tensor) -> np.ndarray:
        """Sums one value per token by part."""
        return self.per_part(values[None, :, None].expand_as(self.point) / self.point.shape[2])

    def text_scores(self, texts: list[str]) -> np.ndarray:
        known = {text: self.scores(self.text_model.embed(text))[0] for text in set(texts)}
        return np.array([known[text] for text in texts])


def open_text(model: TextModel, text: str, unit: str = "word") -> Text:
    tokenizer, table = model.tokenizer, model.embeddings
    encoding, point = model.tokenise(text), model.embed(text)
    inner = point.shape[1] - 2
    spans: list[list[int] | None]
    if unit == "token":
        owners, names = list(range(inner + 2)), encoding.tokens()
        spans = [None, *[list(encoding.token_to_chars(i + 1)) for i in range(inner)], None]
    else:
        owners = [-1 if word is None else word for word in encoding.word_ids()]
        words = [encoding.word_to_chars(word) for word in range(max(owners) + 1)]
        if unit == "phrase":
            words = [phrase.span() for phrase in PHRASE.finditer(text)]
            starts = [encoding.token_to_chars(i + 1).start for i in range(inner)]
            owners = [-1, *[sum(end <= start for _, end in words) for start in starts], -1]
        names, spans = [text[start:end] for start, end in words], [list(span) for span in words]

    def framed(embeddings: Tensor) -> Tensor:
        return torch.cat([point[:, :1], embeddings.expand(1, inner, -1), point[:, -1:]], dim=1)

    baselines = {
        "mask": framed(table[tokenizer.mask_token_id]),
        "pad": framed(table[tokenizer.pad_token_id]),
        "mean": framed(table.mean(dim=0)),
    }
    others = [np.resize(model.tokenise(other).input_ids[1:-1], inner) for other in model.background]
    spread = torch.zeros_like(point)
    spread[:, 1:-1] = point[:, 1:-1].std(correction=0)
    return Text(
        model=model.name,
        output=model.output,
        network=model.network,
        base_request={
            "input": {"text": text},
            "settings": {} if unit == "word" else {"unit": unit},
        },
        files={},
        point=point,
        owners=torch.tensor(owners)[None, :, None].expand_as(point),
        baselines=baselines,
        path_baseline="mask",
        hiding_baseline="mask",
        background=torch.cat([framed(table[ids]) for ids in others] or list(baselines.values())),
        spread=spread,
        names=names,
        text_model=model,
        text=text,
        spans=spans,
    )
