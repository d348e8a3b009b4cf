// In the page: a row's work in ONNX Runtime Web, which is charged for its model calls alone.

import * as ort from "../ort.wasm.min.mjs";

export async function prepare({ name, file, threads, record }) {
  if (!globalThis.crossOriginIsolated) throw new Error("the peer's page is not isolated");
  const row = await import(`../rows/${name}.js`);
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(`/${file}`);
  const { data, shape } = await row.peerInput(`/models/${row.model}/`, record);
  const size = shape.reduce((product, length) => product * length);
  const total = data.length / size;

  async function run(batchSize, cases) {
    const outputs = [];
    let elapsed = 0;
    for (let first = 0; first < cases; first += batchSize) {
      const count = Math.min(batchSize, total - first);
      const values = data.subarray(first * size, (first + count) * size);
      const input = new ort.Tensor(values, [count, ...shape]);
      const started = performance.now();
      const results = await session.run({ input });
      elapsed += performance.now() - started;
      outputs.push(results[session.outputNames[0]].data);
    }
    return { elapsed, outputs };
  }

  return {
    /** Milliseconds a case at this batch size, from about a second of warm work. */
    async pace(batchSize) {
      await run(batchSize, batchSize);
      let [elapsed, batches] = [0, 0];
      for (; elapsed < 1000; batches++) elapsed += (await run(batchSize, batchSize)).elapsed;
      return elapsed / (batches * batchSize);
    },
    async answers(batchSize) {
      const { outputs } = await run(batchSize, total);
      return row.peerAnswers(
        outputs.flatMap((batch) => Array.from(batch)),
        record,
      );
    },
    time: async (batchSize) => (await run(batchSize, total)).elapsed,
  };
}
