"""Rushlight's command line, which supplies inputs to the libraries and never an answer.

LIME's samples, SLIC's regions and the default partition trees are the engine's own choices, so a
library can repeat the calculation only when it is told them.
"""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from .cases import Json
from .folders import ROOT


def call(*arguments: str) -> str:
    program = os.environ.get("RUSHLIGHT", str(ROOT / "target/release/rushlight"))
    command = [program, *arguments]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def result(model: str, request: Json, files: dict[str, str]) -> Json:
    flags = {
        key: request[key] for key in ("method", "target", "scale", "samples") if key in request
    }
    flags |= request.get("input", {}) | files
    arguments = [f"--{key}={value}" for key, value in flags.items()]
    arguments += [f"--feature={name}" for name in request.get("features", [])]
    arguments += [
        f"--set={key}={spelt(value)}" for key, value in request.get("settings", {}).items()
    ]
    return json.loads(call(request["command"], model, "--json", *arguments))["result"]


@cache
def fetched(model: str) -> Path:
    """The folder of a shipped model whose weights are packed when they are downloaded."""
    folder = ROOT / "target/reference" / model
    call("fetch", model, "--out", str(folder))
    return folder
