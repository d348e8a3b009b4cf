// In the page: ONNX Runtime Web's forward passes.

import * as ort from "../ort.wasm.min.mjs";
import { side } from "./side.js";

export async function prepare(options) {
  ort.env.wasm.numThreads = options.threads;
  const session = await ort.InferenceSession.create(`/${options.file}`);
  return side(options, (values, shape) => {
    const input = new ort.Tensor(values, shape);
    return async () => (await session.run({ input }))[session.outputNames[0]].data;
  });
}
