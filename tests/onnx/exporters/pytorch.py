"""Networks from both of PyTorch's exporters, with Captum's attributions."""

from typing import Any

import numpy as np
import onnx
import torch
from captum.attr import DeepLift, IntegratedGradients, LayerGradCam
from generate.cases import SWITCH_TOLERANCE, Case, close, within, write
from torch import nn

from .common import TableSuite, follow_recipe, image_scores, model_path, numbers, picture

STEPS = 2000


def settled(model: Any, example: Any) -> Any:
    """Gives norms statistics and weights that are not their defaults."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.15)
        for _ in range(20):
            model(*example)
    return model.eval()


def by_recipe(name: str, model: Any, example: Any) -> None:
    follow_recipe("PyTorch", name, model=model, example=example)
    drop_stack_traces(name)


def drop_stack_traces(name: str) -> None:
    """The exporter records paths on the machine that ran it."""
    graph = onnx.load(model_path(name), load_external_data=False)
    for node in graph.graph.node:
        del node.metadata_props[:]
    model_path(name).write_bytes(graph.SerializeToString())


def by_old_exporter(name: str, model: Any, example: Any, opset: int, fixed: bool = False) -> None:
    names = [f"input{at}" for at in range(len(example))]
    axes = None if fixed else {name: {0: "batch"} for name in names}
    options = {"opset_version": opset, "input_names": names, "dynamic_axes": axes}
    torch.onnx.export(model, example, model_path(name), dynamo=False, **options)


def table_suite(name: str, logit: Any, scale: str, deeplift: bool = False) -> None:
    suite = TableSuite(name, numbers()[0], "numbers").scores("logit", scale)
    case, mean = torch.tensor(suite.rows[:1]), torch.tensor(suite.background).mean(0, keepdim=True)
    values = IntegratedGradients(logit).attribute(case, mean, n_steps=STEPS)
    suite.explains("ig", 0, "Captum", values[0].detach(), samples=STEPS)
    if deeplift:
        suite.explains("deeplift", 0, "Captum", DeepLift(logit).attribute(case, mean)[0].detach())
    suite.write()


class Activations(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        kinds = [nn.LeakyReLU(0.1), nn.ELU(), nn.SELU(), nn.CELU(0.5), nn.Softplus(), nn.Softsign()]
        kinds += [nn.SiLU(), nn.Mish(), nn.Hardswish(), nn.Hardsigmoid(), nn.ReLU6(), nn.PReLU(2)]
        kinds += [nn.GELU(), nn.GELU("tanh"), nn.Hardtanh(), nn.LogSigmoid()]
        self.kinds, self.norm = nn.ModuleList(kinds), nn.LayerNorm(2 * len(kinds))
        self.first, self.last = nn.Linear(5, 2 * len(kinds)), nn.Linear(2 * len(kinds), 2)

    def forward(self, rows: Any) -> Any:
        pairs = self.first(rows).split(2, dim=1)
        active = [kind(pair) for kind, pair in zip(self.kinds, pairs, strict=True)]
        return self.last(self.norm(torch.cat(active, 1))).log_softmax(1)


class Embedded(nn.Module):
    """Numbers, and two categories that share a table."""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(7, 3)
        self.register_buffer("offsets", torch.tensor([0, 4]))
        self.layers = nn.Sequential(nn.Linear(11, 8), nn.Tanh(), nn.Linear(8, 1))

    def head(self, amounts: Any, vectors: Any) -> Any:
        return self.layers(torch.cat([amounts, vectors.flatten(1)], 1)).squeeze(1)

    def forward(self, amounts: Any, codes: Any) -> Any:
        return self.head(amounts, self.table(codes + self.offsets))


class Reshaping(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv, self.last = nn.Conv1d(1, 4, 3, padding=1), nn.Linear(8, 1)

    def forward(self, rows: Any) -> Any:
        maps = torch.max_pool1d(self.conv(rows.view(3, 1, 5)).tanh(), 2)
        return self.last(maps.view(3, -1))


class Branching(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 6, 3, 2, 1), nn.BatchNorm2d(6), nn.Hardswish())
        self.residual = nn.Sequential(
            nn.Conv2d(6, 6, 3, padding=1, groups=6), nn.ReLU6(), nn.Conv2d(6, 6, 1, groups=2)
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(6, 6, 1), nn.Sigmoid())
        self.wide = nn.Conv2d(6, 4, (1, 3), padding=(0, 2), dilation=(1, 2))
        self.mix = nn.Sequential(
            nn.BatchNorm2d(10),
            nn.MaxPool2d(2, ceil_mode=True),
            nn.AvgPool2d(3, 1, 1, count_include_pad=False),
            nn.Conv2d(10, 5, 2, stride=(1, 2)),
            nn.Tanh(),
        )
        self.last = nn.Linear(5 * 4 * 3, 3)

    def forward(self, images: Any) -> Any:
        maps = self.stem(images)
        maps = maps + self.residual(maps) * self.gate(maps)
        return self.last(self.mix(torch.cat([maps, self.wide(maps)], 1)).flatten(1))


def export_tables() -> None:
    example = (torch.tensor(numbers()[0][:64]),)
    layers = [nn.Linear(5, 24), nn.BatchNorm1d(24), nn.ReLU(), nn.Dropout(), nn.Linear(24, 16)]
    logit = settled(nn.Sequential(*layers, nn.Tanh(), nn.Linear(16, 1)), example)
    by_old_exporter("torch-opset-7", nn.Sequential(logit, nn.Sigmoid()).eval(), example, 7)
    table_suite("torch-opset-7", logit, "probability", deeplift=True)
    torch.onnx.export(logit, example, model_path("torch-external"), dynamic_shapes=[{0: "batch"}])
    drop_stack_traces("torch-external")
    table_suite("torch-external", logit, "logit", deeplift=True)

    varied = settled(Activations(), example)
    by_recipe("torch-activations", varied, example)
    by_old_exporter("torch-activations-12", varied, example, 12)
    for name in ("torch-activations", "torch-activations-12"):
        suite = TableSuite(name, numbers()[0], "numbers")
        from_logs = varied(torch.tensor(suite.rows)).detach() @ torch.tensor([-1.0, 1.0])
        check = within("scores", from_logs)
        suite.cases.append(Case({"command": "score"}, "PyTorch", [check], suite.files))
        case, mean = torch.tensor(suite.rows[:1]), torch.tensor(suite.background).mean(0)[None]
        log_odds = IntegratedGradients(lambda rows: varied(rows).diff(dim=1))
        values = log_odds.attribute(case, mean, n_steps=STEPS)[0].detach()
        suite.explains("ig", 0, "Captum", values, samples=STEPS)
        suite.write()

    fixed = settled(Reshaping(), (example[0][:3],))
    by_old_exporter("torch-batch-of-3", fixed, (example[0][:3],), 13, fixed=True)
    suite = TableSuite("torch-batch-of-3", numbers()[0], "numbers")
    scores = torch.cat([fixed(rows) for rows in example[0][:42].split(3)])[:40, 0].detach()
    suite.cases.append(
        Case({"command": "score"}, "PyTorch", [within("scores", scores)], suite.files)
    )
    suite.write()


def export_embedded() -> None:
    amounts = numbers()[0]
    codes = np.random.default_rng(1).integers(0, [4, 3], (len(amounts), 2))
    example = (torch.tensor(amounts[:8]), torch.tensor(codes[:8]))
    model = settled(Embedded(), example)
    by_recipe("torch-embedding", model, example)
    suite = TableSuite("torch-embedding", np.hstack([amounts, codes]), "coded")
    suite.scores("logit", "logit")

    def encoded(rows: Any) -> tuple[Any, Any]:
        vectors = model.table(torch.tensor(rows[:, 5:]).long() + model.offsets)
        return torch.tensor(rows[:, :5]).float().mean(0)[None], vectors.mean(0)[None].detach()

    ends = encoded(suite.rows[:1]), encoded(suite.background)
    plain, vectors = IntegratedGradients(model.head).attribute(*ends)
    suite.explains("ig", 0, "Captum", torch.cat([plain[0], vectors[0].sum(1)]).detach())
    suite.write()


def export_images() -> None:
    files, pixels = picture(18, 22)
    image = torch.tensor(pixels).permute(0, 3, 1, 2).contiguous()
    example = (torch.rand(4, 3, 18, 22),)
    model = settled(Branching(), example)
    by_recipe("torch-cnn", model, example)
    by_old_exporter("torch-cnn-12", model, example, 12)
    path = IntegratedGradients(model).attribute(image, target=1, n_steps=256).sum(1)
    cam = LayerGradCam(model, model.mix[4]).attribute(image, target=1)
    requests: list[tuple[dict[str, Any], Any]] = [
        ({"command": "explain", "method": "ig", "samples": 256}, path),
        ({"command": "explain", "method": "grad-cam", "settings": {"evidence": "both"}}, cam),
    ]
    for name in ("torch-cnn", "torch-cnn-12"):
        cases = image_scores(name, files, image.numpy(), "logit")
        for request, values in requests:
            check = close("map.values", values.detach().flatten().numpy(), SWITCH_TOLERANCE)
            cases.append(Case({**request, "target": 1}, "Captum", [check], files))
        request = {"command": "explain", "method": "deeplift", "target": 1}
        cases.append(Case(request, "completeness", [within("residual", 0)], files))
        write(f"onnx-{name}", str(model_path(name)), cases)


def export() -> None:
    torch.manual_seed(0)
    export_tables()
    export_embedded()
    export_images()
