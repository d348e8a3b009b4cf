// From cancelling a heavy job until every worker has dropped it and answers again.
/* global load, probe */

import { onEachModel } from "../pages.js";
import { worst } from "../results.js";

export const [limit, unit] = [300, "ms"];

const JOBS = [
  { method: "ig", samples: 10_000 },
  { method: "kernel-shap", samples: 200_000 },
];
/** Milliseconds of work before each cancellation, so that they fall in different layers. */
const DELAYS = { table: [20, 150], image: [100, 450], text: [300, 1100] };

async function cancelEach([id, requests, delays]) {
  const model = await load(`models/${id}/`);
  const found = [];
  for (const request of requests) {
    for (const delay of delays) {
      const stop = new AbortController();
      const job = model.explain(request, { signal: stop.signal });
      await Promise.race([job, new Promise((resolve) => setTimeout(resolve, delay))]);
      const started = performance.now();
      stop.abort();
      // The first answer could come between two slices of work that goes on.
      for (let ping = 0; ping < 2; ping++) await probe.workerBytes();
      found.push([`${id} ${request.method}`, performance.now() - started]);
    }
  }
  model.dispose();
  return found;
}

export async function measure(site) {
  const found = await onEachModel(site, 512, cancelEach, (input, kind) => [
    JOBS.map((job) => ({ ...job, input })),
    DELAYS[kind],
  ]);
  return worst(found);
}
