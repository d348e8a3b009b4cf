"""PYTHONPATH=tests/reference:tests/onnx python -m exporters [TOOL...], from the root."""

import importlib
import sys

TOOLS = ["pytorch", "scikit", "boosting", "tensor_flow", "by_hand", "hugging_face"]

for tool in sys.argv[1:] or TOOLS:
    importlib.import_module(f".{tool}", __package__).export()
