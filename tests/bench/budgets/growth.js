// How many times as long a job takes with ten times the rows, samples or pixels.
/* global load */

import { MODELS, packagePage } from "../pages.js";
import { worst } from "../results.js";

export const [limit, unit] = [12, "times"];

/** A model, a command, a request, what grows, and its smaller amount. */
const JOBS = [
  ["taiwan", "score", {}, "data", 20_000],
  ["taiwan", "explainAll", { method: "ig" }, "first", 200],
  ["taiwan", "effect", { method: "ice", features: ["LIMIT_BAL"] }, "samples", 600],
  ["taiwan", "effect", { method: "ale", features: ["LIMIT_BAL"] }, "data", 10_000],
  ["taiwan", "explain", { method: "permutation-shap", samples: 200 }, "background", 500],
  ["taiwan", "explain", { method: "kernel-shap" }, "samples", 2000],
  ["taiwan", "explain", { method: "lime" }, "samples", 20_000],
  ["taiwan", "explain", { method: "gradient-shap" }, "samples", 10_000],
  ["collateral", "explain", { method: "rise" }, "samples", 200],
  ["collateral", "explain", { method: "lime", samples: 100 }, "pixels", 72 ** 2],
  ["collateral", "explain", { method: "ig", samples: 16 }, "pixels", 72 ** 2],
  ["resnet18", "explain", { method: "grad-cam" }, "pixels", 128 ** 2],
];

async function quickest([id, command, given, grows, amount]) {
  const read = async (name) => (await fetch(`models/${id}/${name}`)).blob();
  const manifest = JSON.parse(await (await read("manifest.json")).text());
  const request = { ...given, ...(command === "explain" && { input: { row: 1 } }) };
  if (grows === "pixels") {
    const side = Math.floor(Math.sqrt(amount));
    Object.assign(manifest.input.image, { width: side, height: side });
  } else if (grows === "data" || grows === "background") {
    const [header, ...rows] = (await (await read("sample.csv")).text()).trim().split("\n");
    const repeated = Array.from({ length: amount }, (_, at) => rows[at % rows.length]);
    request[grows] = new Blob([[header, ...repeated].join("\n")]);
  } else {
    request[grows] = amount;
  }
  const files = { "manifest.json": JSON.stringify(manifest) };
  for (const { name } of manifest.files) files[name] = await read(name);
  const model = await load(files);
  let best = Infinity;
  for (let round = 0; round < 4; round++) {
    const started = performance.now();
    await model[command](request);
    best = Math.min(best, performance.now() - started);
  }
  model.dispose();
  return best;
}

export async function measure(site) {
  const page = await packagePage(site);
  const found = [];
  for (const [id, command, request, grows, amount] of JOBS) {
    if (!MODELS.some((model) => model.id === id)) continue;
    const time = (amount) => page.evaluate(quickest, [id, command, request, grows, amount]);
    const small = await time(amount);
    found.push([`${id} ${request.method ?? command} ${grows}`, (await time(10 * amount)) / small]);
  }
  return worst(found);
}
