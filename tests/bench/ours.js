// In the page: a row's work through the package, timed from the request to the record.

import { load } from "../package/index.js";

export async function prepare({ name, file, relaxedSimd }) {
  const row = await import(`./rows/${name}.js`);
  const folder = `models/${row.model}/`;
  const model = await load(row.exporter ? `onnx/${file}` : folder, { relaxedSimd });
  const request = await row.request(folder);
  async function run() {
    const started = performance.now();
    const record = await model[row.command](request);
    return { record, elapsed: performance.now() - started };
  }
  return {
    async answers() {
      const { record, elapsed } = await run();
      return { record, elapsed, answers: await row.ourAnswers(record, model, folder) };
    },
    time: async () => (await run()).elapsed,
  };
}
