"""Writes a built model with ONNX Runtime's dynamic int8 quantisation: int8.py FOLDER OUT.onnx"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from export import export
from onnxruntime.quantization import QuantType, quantize_dynamic

folder, out = map(Path, sys.argv[1:])
with TemporaryDirectory() as scratch:
    whole, small = Path(scratch) / "f32.onnx", Path(scratch) / "int8.onnx"
    export(folder, whole)
    quantize_dynamic(whole, small, weight_type=QuantType.QInt8)
    out.write_bytes(small.read_bytes())
