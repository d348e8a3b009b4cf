// The largest worker's memory after Integrated Gradients on 512 tokens. WebAssembly memory never
// shrinks, so that is its peak.
/* global load, probe */

import { packagePage } from "../pages.js";
import { textOf } from "../sentence.js";

export const [limit, unit] = [700, "MB"];

export async function measure(site) {
  const page = await packagePage(site);
  const [bytes, few] = await page.evaluate(async (text) => {
    const model = await load("models/sentiment/");
    await model.explain({ method: "ig", input: { text }, samples: 4 });
    const bytes = await probe.workerBytes();
    model.dispose();
    Object.defineProperty(navigator, "deviceMemory", { value: 2 });
    Object.defineProperty(navigator, "hardwareConcurrency", { value: 8 });
    await load("models/sentiment/");
    return [bytes, probe.workers.size];
  }, textOf(512));
  const ours = Math.max(...bytes) / 1e6;
  if (few * ours > 1000 && few > 1) throw new Error(`${few} workers take over half of 2 GB`);
  return { ours, detail: `a device with 8 cores and 2 GB starts ${few} of them` };
}
