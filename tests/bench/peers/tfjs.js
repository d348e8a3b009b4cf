// In the page: TensorFlow.js's gradients of a GELU network, on its WebAssembly backend.

import { side } from "./side.js";

const PACKAGES = "/@tensorflow";

const loadScript = (src) =>
  new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })),
  );

async function readLayers(tf, folder) {
  const file = await (await fetch(`${folder}model.safetensors`)).arrayBuffer();
  const start = 8 + new DataView(file).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(file.slice(8, start)));
  const read = ({ data_offsets: [from, to], shape }) =>
    tf.tensor(new Float32Array(file.slice(start + from, start + to)), shape);
  const { layers } = (await (await fetch(`${folder}manifest.json`)).json()).network;
  const dense = ({ name }) => [
    read(header[`${name}.weight`]).transpose(),
    read(header[`${name}.bias`]),
  ];
  return layers.filter(({ type }) => type === "dense").map(dense);
}

export async function prepare(options) {
  await loadScript(`${PACKAGES}/tfjs/dist/tf.min.js`);
  await loadScript(`${PACKAGES}/tfjs-backend-wasm/dist/tf-backend-wasm.min.js`);
  const { tf } = globalThis;
  tf.wasm.setWasmPaths(`${location.origin}${PACKAGES}/tfjs-backend-wasm/dist/`);
  tf.wasm.setThreadsCount(options.threads);
  if (!(await tf.setBackend("wasm"))) throw new Error("the WebAssembly backend did not start");
  const { model } = await import(`../rows/${options.name}.js`);
  const layers = await readLayers(tf, `/models/${model}/`);
  const gelu = (x) => x.mul(x.mul(Math.SQRT1_2).erf().add(1)).mul(0.5);
  const forward = (input) =>
    layers.reduce(
      (x, [weights, bias], at) => (at > 0 ? gelu(x) : x).matMul(weights).add(bias),
      input,
    );
  const gradient = tf.grad(forward);
  return side(
    options,
    (values, shape) => () => tf.tidy(() => gradient(tf.tensor(values, shape)).dataSync()),
  );
}
