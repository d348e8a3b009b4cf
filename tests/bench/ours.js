// In the page: a row's work through the package, timed from the request to the record.

import { load } from "../package/index.js";

export async function prepare({ name, file }) {
  const row = await import(`./rows/${name}.js`);
  const folder = `models/${row.model}/`;
  const model = await load(row.exporter ? `onnx/${file}` : folder);
  const request = await row.request(folder);
  const run = () => model[row.command](request);
  return {
    async answers() {
      const record = await run();
      return { record, answers: await row.ourAnswers(record, model, folder) };
    },
    async time() {
      const started = performance.now();
      await run();
      return performance.now() - started;
    },
  };
}
