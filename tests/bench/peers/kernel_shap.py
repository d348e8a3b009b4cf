"""Times shap's KernelExplainer on an ONNX model: kernel_shap.py MODEL.onnx < work.json"""

import json
import sys
import time

import numpy as np
import onnxruntime
import shap

COALITIONS = 2048


def main() -> None:
    work = json.load(sys.stdin)
    session = onnxruntime.InferenceSession(sys.argv[1])
    explainer = shap.KernelExplainer(
        lambda rows: session.run(None, {"input": rows})[0][:, 0],
        np.array(work["background"], np.float32),
    )
    case, runs = np.array(work["case"], np.float32), []
    for seed in work["seeds"]:
        np.random.seed(seed)
        started = time.perf_counter()
        values = explainer.shap_values(case, nsamples=COALITIONS, l1_reg=False, silent=True)
        runs.append({"time": 1000 * (time.perf_counter() - started), "values": values.tolist()})
    json.dump(runs, sys.stdout)


if __name__ == "__main__":
    main()
