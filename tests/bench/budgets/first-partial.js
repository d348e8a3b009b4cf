// The wait for the first estimate of each sampled method on each shipped model, with 64 tokens.
/* global load, probe */

import { onEachModel } from "../pages.js";
import { worst } from "../results.js";

export const [limit, unit] = [1000, "ms"];

const SAMPLED = ["gradient-shap", "smoothgrad", "permutation-shap", "kernel-shap", "lime", "rise"];
/** A wait is cut off here, and reported as this. */
const PATIENCE = 4000;

async function waits([id, input, sampled, patience]) {
  const model = await load(`models/${id}/`);
  // The page has scored the case, and drawn its first explanation, before a method is picked.
  await model.explain({ method: "gradient", input });
  const found = [];
  for (const { id: method, unavailable } of model.info.methods) {
    if (unavailable || !sampled.includes(method)) continue;
    const [stop, started] = [new AbortController(), performance.now()];
    await new Promise((resolve, reject) => {
      const onProgress = ({ partial }) => partial && resolve();
      model.explain({ method, input }, { signal: stop.signal, onProgress }).then(resolve, reject);
      setTimeout(resolve, patience);
    });
    found.push([`${id} ${method}`, performance.now() - started]);
    stop.abort();
    await probe.workerBytes();
  }
  model.dispose();
  return found;
}

export async function measure(site) {
  const found = await onEachModel(site, 64, waits, (input) => [input, SAMPLED, PATIENCE]);
  const { ours, detail } = worst(found);
  const over = found.filter(([, time]) => time > limit).length;
  return { ours, detail: `${over} over the limit, cut off at ${PATIENCE}; ${detail}` };
}
