// In the page: a row's work in a peer, which is charged for its model calls alone.

/** `call` takes a batch's values and shape, and gives a function that computes its outputs. */
export async function side({ name, record }, call) {
  if (!globalThis.crossOriginIsolated) throw new Error("the peer's page is not isolated");
  const row = await import(`../rows/${name}.js`);
  const { data, shape } = await row.peerInput(`/models/${row.model}/`, record);
  const size = shape.reduce((product, length) => product * length);
  const total = data.length / size;

  async function run(batchSize, cases) {
    const outputs = [];
    let elapsed = 0;
    for (let first = 0; first < cases; first += batchSize) {
      const count = Math.min(batchSize, total - first);
      const values = data.subarray(first * size, (first + count) * size);
      const compute = call(values, [count, ...shape]);
      const started = performance.now();
      outputs.push(await compute());
      elapsed += performance.now() - started;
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
      await run(batchSize, batchSize);
      const { outputs, elapsed } = await run(batchSize, total);
      const all = outputs.flatMap((batch) => Array.from(batch));
      return { elapsed, answers: row.peerAnswers(all, record) };
    },
    time: async (batchSize) => (await run(batchSize, total)).elapsed,
  };
}
